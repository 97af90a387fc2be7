# Stores the QPU's VPM rows and then its registers, four at a time, in its context.
        add unif_addr, frame, 4 * context_word
        read vw_wait
        mov r3, row
        shl r2, r3, 7
        mov r0, unif
        ldi vw_setup, 0xc0000000        # no gap between rows
        ldi r1, 0x80104000 + (vpm_rows << 23)
        add vw_setup, r1, r2
        mov vw_addr, r0
        ldi r1, 64 * vpm_rows
        add r0, r0, r1
        ldi r1, 0x82104000
        add r2, r2, r1
        ldi r1, 0x1a00
        add r3, r3, r1
        ldi r1, 256
.rep pair, 16
        read vw_wait
        mov vw_setup, r3
        mov vpm, ra0+2*pair
        mov vpm, ra1+2*pair
        mov vpm, rb0+2*pair
        mov vpm, rb1+2*pair
        mov vw_setup, r2
        mov vw_addr, r0 ; add r0, r0, r1
.endr
