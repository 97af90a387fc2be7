# Turns the run lengths in r1 into VDR setups: along the row, or for several words down one lane's column.
        mul24 r1, r1, depth
        and r1, r1, 15
        shl r1, r1, -12
        ldi r3, 0x83011000 + (vertical << 11)
        add r1, r1, r3 ; mov r3, row
        shl r3, r3, 4
        add r3, r3, elem_num
        add r1, r1, r3
.set setup, vr_setup
.set start, vr_addr
