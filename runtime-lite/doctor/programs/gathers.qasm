# Four gathers in flight on each TMU, from addresses that are not aligned.
        ldi r3, 0xfff
.rep i, 4
        shr r2, r0, 4 * i
        and r2, r2, r3
        add t0s, r2, input
        shr r2, r1, 4 * i
        and r2, r2, r3
        add t1s, r2, input
.endr
.rep i, 4
        ldtmu0
        mov vpm, r4
        ldtmu1
        mov vpm, r4
.endr
        ldi vw_setup, STORE_ROWS | 8 << 23
        mov vw_addr, output
