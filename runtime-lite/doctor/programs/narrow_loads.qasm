# Loads 16 bytes from byte 3 of the input and 16 halves from byte 6, and reads each as a packed vector.
        ldi vr_setup, 0xc3014000 | 4 << 4
        add vr_addr, input, 3
        read vr_wait
        ldi vr_setup, 0xa3012000 | 5 << 4
        add vr_addr, input, 6
        read vr_wait
        ldi vr_setup, 0x101800 | 4 << 2
        ldi r3, 0xff
        nop
        nop
        and r2, vpm, r3
        mov vpm, r2
        ldi vr_setup, 0x101900 | 5 << 1
        ldi r3, 0xffff
        nop
        nop
        and r2, vpm, r3
        mov vpm, r2
        ldi vw_setup, STORE_ROWS | 2 << 23
        mov vw_addr, output
