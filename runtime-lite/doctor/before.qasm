# Starts every self-test. It leaves two rows of the input in r0 and r1, and the VPM set to be written from
# row 0.
.set index, ra0                 # of this QPU in the launch
.set input, ra1
.set output, ra2
.set qpu_count, rb0

# Setup words. Add the first row to the VPM's; add rows << 23, depth << 16, y << 7 and x << 3 to a store's.
.set WRITE_ROWS, 0x1a00
.set READ_ROW, 0x101a00
.set STORE, 0x80004000
.set STORE_VERTICAL, 0x80000000
.set STORE_ROWS, STORE | 16 << 16
.set STORE_GAP, 0xc0000000
.set LOAD_ROW, 0x83011000       # add y << 4

        mov index, unif
        mov input, unif
        mov output, unif
        mov qpu_count, unif
        shl r2, elem_num, 2
        add r2, r2, input
        mov t0s, r2
        ldi r3, 64
        add t0s, r2, r3
        ldi vw_setup, STORE_GAP
        ldi vw_setup, WRITE_ROWS
        ldtmu0
        mov r0, r4 ; ldtmu0
        mov r1, r4
        nop
