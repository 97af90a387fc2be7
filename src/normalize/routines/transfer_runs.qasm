# Starts one transfer for each bit of r2, with that lane's setup from r1 and address from r0.
        mov.setf -, r2
        bra.allz -, link
        ldi temp_a, 0x80000000
        clz r3, r2
        nop
next:   sub r5rep, 0, r3
        shr r3, temp_a, r3
        xor.setf r2, r2, r3
        brr.anynz -, next
        mov setup, r1 >> r5
        mov start, r0 >> r5
        clz r3, r2
        bra -, link
        nop
        nop
        nop
