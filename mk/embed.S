/* Makes the file PATH a read-only array; see `embed` in the Makefile. */
    .section .rodata
    .globl NAME, SIZE
    .hidden NAME, SIZE
    .balign 16
NAME:
    .incbin PATH
1:  .byte 0
    .balign 4
SIZE:
    .4byte 1b - NAME
    .section .note.GNU-stack, "", %progbits
