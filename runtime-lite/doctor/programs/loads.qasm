# Loads 16 rows that lie 200 bytes apart, then the first of them again down column 7.
        ldi vr_setup, 0x90000000 | 200
        ldi vr_setup, 0x80001000
        mov vr_addr, input
        read vr_wait
        ldi vr_setup, LOAD_ROW | 1 << 11 | 7
        mov vr_addr, input
        read vr_wait
        ldi vw_setup, STORE_ROWS | 16 << 23
        mov vw_addr, output
