# Counts in r2 what runs: 3 delay slots on each of 5 turns, then a call, then two votes of the lanes.
        mov r2, 0
        mov r3, 5
turn:   sub.setf r3, r3, 1
        brr.anynz -, turn
        add r2, r2, 1
        add r2, r2, 1
        add r2, r2, 1
        mov vpm, r2
        brr ra4, double
        nop
        nop
        nop
        mov vpm, r2
        sub.setf -, elem_num, 9
        brr.allz -, done
        nop
        nop
        nop
        add r2, r2, 1
        brr.anyz -, done
        nop
        nop
        nop
        mov r2, 0
double: bra -, ra4
        add r2, r2, r2
        nop
        nop
done:   mov vpm, r2
        ldi vw_setup, STORE_ROWS | 3 << 23
        mov vw_addr, output
