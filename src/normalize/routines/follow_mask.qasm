# For addresses that are known to be contiguous: sets Z in each lane that is active, like the one before it.
        mov.setf -, elem_num
        mov r2, r1 >> 1
        and r2, r2, r1
        mov.ifz r2, 0
        not.setf -, r2
