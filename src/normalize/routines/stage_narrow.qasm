# Puts r2's bytes or halves in two rows: one to a word for strided runs, and packed for contiguous ones.
        ldi r3, 0x1a00
        add vw_setup, r3, row
        mov vpm, r2
        mov r3, row
        add r3, r3, 1
        shl r3, r3, narrowness
        ldi r5rep, 0x1a00 - (narrowness << 8)
        add vw_setup, r3, r5
        mov vpm, r2
