# Each function of 256 numbers between 0.25 and 4.
        ldi rb1, 0x01ffffff
        ldi rb2, 0.25
.rep round, 16
        add r0, r0, r1
        and r2, r0, rb1
        add r2, r2, rb2
        mov recip, r2
        nop
        nop
        mov vpm, r4
        mov rsqrt, r2
        nop
        nop
        mov vpm, r4
        mov exp2, r2
        nop
        nop
        mov vpm, r4
        mov log2, r2
        nop
        nop
        mov vpm, r4
.endr
        ldi vw_setup, STORE_ROWS | 64 << 23
        mov vw_addr, output
