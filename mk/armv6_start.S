/* The entry point of a program built with armv6.specs, in place of the toolchain's ARMv7 one.
 *
 * The stack holds argc and then argv, and r0 holds the loader's clean-up function. They go to
 *     __libc_start_main(main, argc, argv, init, fini, loader_fini, stack_end)
 * with no init or fini: since glibc 2.34, the library runs a program's constructors itself. */
    .text
    .arm
    .globl _start
    .type _start, %function
_start:
    mov fp, #0                  @ backtraces end here
    mov lr, #0
    pop {r1}
    mov r2, sp
    mov r3, #0
    mov r4, r0
    mov r5, sp
    push {r3, r4, r5}           @ with the pop, this leaves the stack on a multiple of 8
    ldr r0, 2f
1:  add r0, pc, r0              @ pc reads 8 bytes ahead
    b __libc_start_main
2:  .word main - (1b + 8)
    .size _start, . - _start
    .section .note.GNU-stack, "", %progbits
