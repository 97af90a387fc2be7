# Tells the host `status` and ends the program. The firmware stops waiting at the first interrupt, so one QPU
# raises it when all the others have signalled.
        mov unif_addr, frame
        read vw_wait
        ldi r0, 0x1a00
        add vw_setup, r0, row
        mov vpm, status
        ldi r0, 0x80814000              # one row of one word
        mov r1, row
        shl r1, r1, 7
        add vw_setup, r0, r1
        mov vw_addr, unif
        mov.setf r0, unif               # the others
        brr.anyn -, follow
        read vw_wait
        nop
        nop
        brr.anyz -, last
        nop
        nop
        nop
collect:
        sub.setf r0, r0, 1
        brr.anynz -, collect
        sacq end_semaphore
        nop
        nop
last:   mov interrupt, 1
        nop ; thrend
        nop
        nop
follow: srel end_semaphore
        nop ; thrend
        nop
        nop
