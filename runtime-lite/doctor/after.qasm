# Ends every self-test: QPU 0 waits for the others, then interrupts the host.
        read vw_wait
        srel 15
        mov.setf -, index
        brr.anynz -, end_thread
        mov r0, qpu_count
        nop
        nop
collect:
        sub.setf r0, r0, 1
        brr.anynz -, collect
        sacq 15
        nop
        nop
        mov interrupt, 1
end_thread:
        thrend
        nop
        nop
