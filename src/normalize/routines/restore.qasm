# The entry of a suspended QPU: undoes save.qasm and returns from the call that led there.
        mov r0, unif
        mov r3, unif
        add unif_addr, r0, 4 * context_word
        shl r2, r3, 4
        ldi r1, 0x83001000 + (2 * pairs << 16)
        add r2, r2, r1
        ldi r1, 0x1a00 + (2 * pairs << 20)
        add r3, r3, r1
        mov r5rep, unif
        ldi r1, 64 * vpm_rows
        add r0, r5, r1
        ldi r1, 128 * pairs
.rep batch, 32 / pairs
        mov vr_setup, r2
        mov vr_addr, r0 ; add r0, r0, r1
        read vr_wait
        mov vr_setup, r3
.rep n, pairs
        mov ra0+batch*pairs+n, vpm
        mov rb0+batch*pairs+n, vpm
.endr
.endr
        ldi r1, (vpm_rows - 2 * pairs) << 16
        bra -, link
        add vr_setup, r2, r1
        mov vr_addr, r5
        read vr_wait
