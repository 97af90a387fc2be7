# Works on the awkward floats in rows 2 and 3 of the input.
        itof vpm, r0
        shl r2, elem_num, 2
        add r2, r2, input
        ldi r3, 128
        add t0s, r2, r3
        ldi r3, 192
        add t0s, r2, r3
        ldtmu0
        mov r0, r4 ; ldtmu0
        fadd vpm, r0, r4
        fsub vpm, r0, r4
        fmul vpm, r0, r4
        fmin vpm, r0, r4
        fmax vpm, r0, r4
        ftoi vpm, r0
        fminabs vpm, r0, r4
        fmaxabs vpm, r0, r4
        ldi vw_setup, STORE_ROWS | 9 << 23
        mov vw_addr, output
