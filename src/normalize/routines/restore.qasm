# The entry of a suspended QPU: undoes save.qasm and returns from the call that led there.
        mov r0, unif
        mov r3, unif
        add unif_addr, r0, 4 * context_word
        shl r2, r3, 4
        ldi r1, 0x83041000              # four whole rows
        add r2, r2, r1
        ldi r1, 0x401a00
        add r3, r3, r1
        mov r5rep, unif
        ldi r1, 64 * vpm_rows
        add r0, r5, r1
        ldi r1, 256
.rep pair, 16
        mov vr_setup, r2
        mov vr_addr, r0 ; add r0, r0, r1
        read vr_wait
        mov vr_setup, r3
        mov ra0+2*pair, vpm
        mov ra1+2*pair, vpm
        mov rb0+2*pair, vpm
        mov rb1+2*pair, vpm
.endr
        ldi r1, (vpm_rows - 4) << 16
        bra -, link
        add vr_setup, r2, r1
        mov vr_addr, r5
        read vr_wait
