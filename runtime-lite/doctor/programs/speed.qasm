# Half a million instructions, which should take 4 clocks each.
        ldi r3, 100000
turn:   sub.setf r3, r3, 1
        brr.anynz -, turn
        add r0, r0, r1
        nop
        nop
        mov vpm, r0
        ldi vw_setup, STORE_ROWS | 1 << 23
        mov vw_addr, output
