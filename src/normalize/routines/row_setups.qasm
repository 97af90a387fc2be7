# Turns the run lengths in r1 into VDW setups for parts of one row of words.
        shl r1, r1, -16
        ldi r3, 0x80804000
        add r1, r1, r3 ; mov r3, row
        shl r3, r3, 4
        add r3, r3, elem_num
        shl r3, r3, 3
        add r1, r1, r3
.set setup, vw_setup
.set start, vw_addr
