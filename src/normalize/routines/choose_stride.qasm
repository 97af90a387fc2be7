# A store's runs are contiguous if any two lanes are, and otherwise as far apart as lanes 0 and 1. Sets Z in
# the lanes that continue a run, and leaves the gap between lanes in temp_b.
        mov temp_a, r3
        ldi r5rep, size
        xor r3, r2, r5
        or.setf -, r3, temp_a
        brr.anyz -, chosen
        ldi temp_b, size
        ldi r3, 0xffff
        nop
        mov r5rep, r2 << 1
chosen: xor r2, r2, r5
        sub r5rep, r5, temp_b
        sub.setf -, r3, r5
        and r3, r3, r5 ; mov.ifc r2, -1 # the gap does not fit
        mov temp_b, r3
        ldi r5rep, 0xc0000000
        or vw_setup, r3, r5
        or.setf -, r2, temp_a
