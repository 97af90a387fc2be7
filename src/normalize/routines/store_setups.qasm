# Turns the run lengths in r1 into VDW setups: down the rows, or along one for contiguous single elements.
        mov r3, temp_b
        or.setf -, r3, depth - 1
        mov r3, elem_num
        shr.ifz r3, r3, narrowness
        shl r3, r3, 3
        ldi temp_a, (1 << narrowness) - 1
        ldi r5rep, 0x80000000 + (depth << 16) + mode
        ldi temp_b, 23
        ldi.ifz temp_b, 16
        add r3, r3, r5
        shl r1, r1, temp_b
        add r1, r1, r3
        mov r3, elem_num
        and r3, r3, temp_a
        ldi r5rep, (1 << 23) - (depth << 16) + (1 << 14) + (packed_row << 7)
        add r3, r3, r5
        add.ifz r1, r1, r3
        mov r3, row
        shl r3, r3, 7
        add r1, r1, r3
.set setup, vw_setup
.set start, vw_addr
