# Every QPU adds 1 to the output's first row 50 times, as an atomic operation does.
        ldi r1, 50
again:  read mutex
        ldi vr_setup, LOAD_ROW
        mov vr_addr, output
        read vr_wait
        ldi vr_setup, READ_ROW
        ldi vw_setup, WRITE_ROWS
        nop
        nop
        mov r0, vpm
        add vpm, r0, 1
        ldi vw_setup, STORE_ROWS | 1 << 23
        mov vw_addr, output
        read vw_wait
        sub.setf r1, r1, 1
        brr.anynz -, again
        mov mutex, 0
        nop
        nop
