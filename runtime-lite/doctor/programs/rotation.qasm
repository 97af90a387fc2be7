# By a constant, by r5, and into r5 to broadcast one lane.
        mov r2, r0 >> 3
        mov vpm, r2
        mov r5rep, r1
        nop
        mov r2, r0 >> r5
        mov vpm, r2
        mov r5rep, r0 << 5
        mov vpm, r5
        ldi vw_setup, STORE_ROWS | 3 << 23
        mov vw_addr, output
