# Takes out of the mask in r1 each lane whose address in r0 the next lane stores to as well.
        and r0, r0, r1
        sub.setf -, elem_num, 15
        mov r3, r0 << 1
        mov.ifz r3, 0
        xor.setf -, r3, r0
        mov.ifz r1, 0
