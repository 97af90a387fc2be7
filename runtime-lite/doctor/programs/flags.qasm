# Gathers one flag in each bit of r2.
        mov r2, 0
        sub.setf -, r0, r1
        or.ifc r2, r2, 1
        or.ifn r2, r2, 2
        add.setf -, r0, r1
        or.ifc r2, r2, 4
        min.setf -, r0, r1
        or.ifc r2, r2, 8
        mov vpm, r2

        mov r2, 0
        fmin.setf -, r0, r1
        or.ifc r2, r2, 1
        and.setf -, r0, 1
        and.ifz.setf -, r1, 1   # changes the flags only where r0 is even
        or.ifz r2, r2, 2
        nop ; v8min.setf -, r1, r1
        or.ifn r2, r2, 4
        ldi.setf -, [0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1]
        ldi.ifnz.setf -, [0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1, -1]
        or.ifn r2, r2, 8
        mov vpm, r2
        ldi vw_setup, STORE_ROWS | 2 << 23
        mov vw_addr, output
