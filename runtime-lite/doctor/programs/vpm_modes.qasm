# Copies column 5 of 16 rows to row 16; packs bytes into row 17 and halves into row 18.
        mov r2, r0
.rep row, 16
        mov vpm, r2
        add r2, r2, r1
.endr
        ldi vr_setup, 0x101200 | 5
        nop
        nop
        nop
        mov r2, vpm
        mov vpm, r2
        ldi vw_setup, 0x1800 | 17 << 2
.rep i, 4
        add vpm, r0, i
.endr
        ldi vw_setup, 0x1900 | 18 << 1
        mov vpm, r0
        mov vpm, r1
        ldi vw_setup, STORE_ROWS | 19 << 23
        mov vw_addr, output
