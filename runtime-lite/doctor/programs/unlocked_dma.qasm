# All QPUs load and store at once with no mutex, each with its own VPM rows and its own gap between rows.
.set row, ra3
.set from, ra4
.set to, ra5
        mul24 row, index, 5
        shl r2, index, 7
        add from, input, r2
        shl r2, index, 12
        add to, output, r2
        shl r2, index, 2
        ldi r3, STORE_GAP
        add vw_setup, r2, r3
        ldi r1, 16
again:  shl r2, row, 4
        ldi r3, LOAD_ROW
        add vr_setup, r2, r3
        mov vr_addr, from
        read vr_wait
        ldi r3, READ_ROW
        add vr_setup, row, r3
        ldi r3, WRITE_ROWS + 1
        add vw_setup, row, r3
        shl r2, row, 7
        mov r0, vpm
        add vpm, r0, index
        ldi r3, STORE_ROWS | 2 << 23
        add vw_setup, r2, r3
        mov vw_addr, to
        read vw_wait
        sub.setf r1, r1, 1
        brr.anynz -, again
        ldi r3, 256
        add to, to, r3
        add from, from, 4
