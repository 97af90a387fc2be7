# From addresses in r0 and a mask in r1: r2 is each lane's distance from the lane before, and r3 is zero
# where both are active.
        and r0, r0, r1
        mov r3, r1 >> 1
        and r3, r3, r1 ; mov r2, r0 >> 1
        mov.setf -, elem_num
        sub r2, r0, r2 ; mov.ifz r3, 0
        not r3, r3
