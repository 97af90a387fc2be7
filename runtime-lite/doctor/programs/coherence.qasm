# A finished store is seen by DMA, and by a TMU that has not fetched its line before.
        mov vpm, r0
        ldi vw_setup, STORE_ROWS | 1 << 23
        mov vw_addr, output
        read vw_wait
        ldi vr_setup, LOAD_ROW | 2 << 4
        mov vr_addr, output
        shl r2, elem_num, 2
        add t0s, r2, output
        read vr_wait
        ldtmu0
        mov vpm, r4
        ldi vw_setup, STORE_ROWS | 2 << 23 | 1 << 7
        ldi r2, 64
        add vw_addr, output, r2
