# For 8 rounds each QPU writes its VPM row, then takes its partner's and adds its own index.
.set return, ra4
.set entry, ra6
        shl entry, index, 6
        mov r1, 8
again:  ldi r3, WRITE_ROWS
        add vw_setup, index, r3
        mov vpm, r0
        ldi r3, READ_ROW        # reading the row back drains the write
        add vr_setup, index, r3
        xor r2, index, 1
        nop
        nop
        read vpm
        brr return, entry, barrier
        nop
        nop
        nop
        add vr_setup, r2, r3
        nop
        nop
        nop
        mov r0, vpm
        brr return, entry, barrier
        add r0, r0, index
        sub.setf r1, r1, 1
        nop
        brr.anynz -, again
        nop
        nop
        nop
        ldi r3, WRITE_ROWS
        add vw_setup, index, r3
        mov vpm, r0
        shl r2, index, 7
        ldi r3, STORE_ROWS | 1 << 23
        add vw_setup, r2, r3
        brr -, done
        shl r2, index, 6
        add vw_addr, output, r2
        nop

# Eight instructions for each QPU. Followers report to QPU 0, and each waits on a semaphore of its own.
barrier:
        brr -, lead
.rep i, 7
        nop
.endr
.rep i, 11
        srel 0
        sacq i + 1
        bra -, return
.rep j, 5
        nop
.endr
.endr
lead:
.rep i, 11
        sacq 0
.endr
.rep i, 11
        srel i + 1
.endr
        bra -, return
        nop
        nop
        nop
done:
