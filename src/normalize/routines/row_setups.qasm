# Turns the run lengths in r1 into VDW setups for parts of one row, whose elements lie end to end.
        shl r1, r1, -16
        ldi r3, 0x80804000 + 2 * narrowness
        add r1, r1, r3 ; mov r3, row
        shl r3, r3, 4 + narrowness
        add r3, r3, elem_num
.rep if_narrow, (narrowness + 1) / 2
        add r1, r1, r3                  # of which only the place in the word must stay
        shr r3, r3, narrowness
        mul24 r3, r3, 8 - (1 << narrowness)
.endr
.rep if_words, 1 - (narrowness + 1) / 2
        shl r3, r3, 3
.endr
        add r1, r1, r3
.set setup, vw_setup
.set start, vw_addr
