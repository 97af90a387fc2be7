# Restarts the stream at word 3 of the input. A read moves it on even where its condition fails.
        add unif_addr, input, 12
        mov.setf -, 1
        mov r2, 0
        mov vpm, unif
        mov.ifz r2, unif
        add vpm, r2, unif
        ldi vw_setup, STORE_ROWS | 2 << 23
        mov vw_addr, output
