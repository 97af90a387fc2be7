# Parts of a register, read and written.
        mov ra3, r0
        mov ra4, r0
        mov ra5, r0
        mov vpm, ra3.16a
        mov vpm, ra3.16b
        mov vpm, ra3.8a
        mov vpm, ra3.8d
        mov ra3.16b, r1
        mov ra4.8c, r1
        asr r2, r1, -9          # by 23, which leaves some lanes in a byte's range
        mov ra5.8as, r2
        mov vpm, ra3
        mov vpm, ra4
        mov vpm, ra5
        ldi vw_setup, STORE_ROWS | 7 << 23
        mov vw_addr, output
