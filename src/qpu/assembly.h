/* QPU code as text. The assembler reads what the disassembler prints. Both are thread-safe.
 *
 *     .set count, ra2                # a name for a register or a number; it may be set again
 *     loop:   sub.setf count, count, 1 ; fmul.ifnz r1, r4, 0.5 ; ldtmu0
 *             brr.anynz -, loop
 *     .rep i, 3                      # i = 0, 1, 2; blocks nest
 *             mov rb4+i, r1 >> (i + 1)
 *     .endr
 *
 * A line is one instruction: up to two operations and a signal, separated by semicolons. The assembler picks
 * ALUs, read ports and ws. `nop ; mov ...` forces the mul ALU. It does not check rules.h.
 *
 * Operations  the names of QPU_OPS as `op dest, a[, b]`; `mov dest, a`; `read port` for a read's side effect
 *             suffixes .setf and .never .ifz .ifnz .ifn .ifnn .ifc .ifnc
 * Signals     ldtmu0, ldtmu1, thrend
 * Loads       `ldi dest, 0x1234`, `ldi dest, [0, 1, ... 16 values]`, twice on a line for two destinations;
 *             `mov` of a number that is no small immediate is `ldi`
 * Semaphores  `sacq 3`, `srel 3`
 * Branches    `brr link, label` (relative), `bra link, ra0[, offset]` or `bra link, address` (absolute),
 *             `brr link, ra0, label` (to label + ra0); link is a register or `-`
 *             suffixes .allz .allnz .anyz .anynz, and the same for n and c
 * Registers   ra0-31, rb0-31 (`ra4+i` counts on), r0-r5, and the names of QPU_READ_PORTS and QPU_WRITE_PORTS
 * Unpack      ra1.16a .16b .8dr .8a .8b .8c .8d on a source in file A or r4
 * Pack        ra1.16a .16b .8888 .8a .8b .8c .8d, with s added to saturate; .32s;
 *             colours .8888c .8ac .8bc .8cc .8dc
 * Rotation    `>> n`, `<< n` or `>> r5` after the operation's last register; `>> n` moves lane i to i + n
 * Numbers     C's integer expressions (+ - * / % << >> & | ^ ~), floats such as 1.5 (their bits), labels
 *             (bytes from the start), and `.` for this instruction's address
 * Raw words   `.word 0x100009e7009e7000`
 */
#ifndef VC4CC_QPU_ASSEMBLY_H
#define VC4CC_QPU_ASSEMBLY_H

#include "qpu/isa.h"
#include "support/arena.h"

typedef struct {
    const char *name;
    uint32_t instruction;
} QpuLabel;

typedef struct {
    VEC(uint64_t) words;
    VEC(QpuLabel) labels;
    const char *error; /* "line 3: ...", or NULL */
} QpuAssembly;

QpuAssembly qpu_assemble(Arena *arena, const char *text);

/* The label's instruction number, or -1. */
int qpu_find_label(const QpuAssembly *assembly, const char *name);

typedef struct {
    char text[160];
} QpuText;

/* `address` is the instruction's offset in bytes, against which a relative branch's target is shown. */
QpuText qpu_disassemble(uint64_t word, uint32_t address);

#endif
