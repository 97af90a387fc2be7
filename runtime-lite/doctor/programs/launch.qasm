# The least that a launch can do; its time is the cost of launching.
        mov vpm, r0
        ldi vw_setup, STORE_ROWS | 1 << 23
        mov vw_addr, output
