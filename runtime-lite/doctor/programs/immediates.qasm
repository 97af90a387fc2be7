# Constants for each lane, small ones, and both ALUs at once, each reading what the other just wrote.
        ldi vpm, [0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3]
        ldi vpm, [-2, -1, 0, 1, -2, -1, 0, 1, -2, -1, 0, 1, -2, -1, 0, 1]
        sub vpm, -16, r0
        mov vpm, 0.125
        add r2, r0, r1 ; mul24 r3, r0, r1
        xor r2, r3, r0 ; mul24 r3, r2, r1
        mov vpm, r2
        mov vpm, r3
        ldi vw_setup, STORE_ROWS | 6 << 23
        mov vw_addr, output
