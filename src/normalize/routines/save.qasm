# Stores the QPU's VPM rows in its context, and then its registers, through those rows.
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
        ldi r1, 0x80104000 + (2 * pairs << 23)
        add r2, r2, r1
        ldi r1, 0x1a00
        add r3, r3, r1
        ldi r1, 128 * pairs
.rep batch, 32 / pairs
        read vw_wait
        mov vw_setup, r3
.rep n, pairs
        mov vpm, ra0+batch*pairs+n
        mov vpm, rb0+batch*pairs+n
.endr
        mov vw_setup, r2
        mov vw_addr, r0 ; add r0, r0, r1
.endr
