# Stores of every shape, started back to back. The bytes around each must stay as they were.
.rep row, 4
        add vpm, r0, row
.endr
        ldi vw_setup, STORE | 1 << 23 | 5 << 16 | 3 << 3                # words 3 to 7 of a row
        add vw_addr, output, 12
        ldi vw_setup, STORE | 1 << 23 | 3 << 16 | 2 << 3 | 5            # bytes 9 to 11
        ldi r2, 65
        add vw_addr, output, r2
        ldi vw_setup, STORE | 1 << 23 | 1 << 16 | 1 << 3 | 3            # bytes 6 and 7, as a half
        ldi r2, 130
        add vw_addr, output, r2
        ldi vw_setup, STORE_VERTICAL | 16 << 23 | 4 << 16               # 4 words for each lane
        ldi vw_setup, STORE_GAP | 8
        ldi r2, 256
        add vw_addr, output, r2
        ldi vw_setup, STORE | 4 << 23 | 8 << 16 | 8 << 3                # the right halves of 4 rows
        ldi r2, 704
        add vw_addr, output, r2
        ldi vw_setup, STORE_ROWS | 2 << 23                              # a gap of over 13 bits
        ldi vw_setup, STORE_GAP | 0x9000
        ldi r2, 1024
        add vw_addr, output, r2
