# From the mask in r1 and Z in the lanes that continue a run: r1 is the length of the run from each lane on,
# and r2 has bit 31 - i set if one starts at lane i.
        shl r2, r1, -1
        ldi.ifz r2, 0x8000
        shr r2, r2, elem_num
.rep step, 4
        nop
        mov r3, r2 >> (1 << step)
        or r2, r2, r3
.endr
        shl r1, r2, -15
        shl r1, r1, elem_num
        not r1, r1
        clz r1, r1
        add r1, r1, 1
        shr r2, r2, -16
        shl r2, r2, -16
