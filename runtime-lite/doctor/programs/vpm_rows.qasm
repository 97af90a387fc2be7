# Fills every row.
.rep row, 64
        mov vpm, r0
        add r0, r0, r1
.endr
        ldi vw_setup, STORE_ROWS | 64 << 23
        mov vw_addr, output
