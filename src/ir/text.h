/* The IR as text, for dumps and tests. A semicolon starts a comment.
 *
 *     func @sum private_bytes=16 object=0+16 {
 *     entry:
 *         %base = input.argument.0
 *         jump loop
 *     loop from entry, loop:                  ; the order of the phis' operands
 *         %i = phi 0, %next
 *         %address = add %base, %i
 *         %x = load.global.4{0} %address      ; space, bytes, {objects}; "if %mask" may follow
 *         %y = fmul %x, 0.5f at 0:12          ; file and line
 *         store.global.4{0} %address, %y
 *         %next = add %i, 4
 *         %more = ult %next, 0x100
 *         branch %more, loop, done
 *     done cold:
 *         return
 *     }
 *
 * Truth values are `true`, `false`, `undef.bool`, `phi.bool` and `select.bool`. An access without braces may
 * touch any object, and its flags and any `*elements` follow its size. An `imm` follows the operation's name
 * and a dot, and a promised `bound` follows the operands and `<=`, then `low_zeros` and `<<`.
 */
#ifndef VC4CC_IR_TEXT_H
#define VC4CC_IR_TEXT_H

#include "ir/ir.h"

#include <stdio.h>

/* Values and blocks are named by their ids, which ir_clone_function makes consecutive. */
void ir_print(FILE *out, const IrFunction *fn);
void ir_print_instr(FILE *out, const IrInstr *instr); /* without indentation or a newline */
char *ir_to_text(Arena *arena, const IrFunction *fn);
char *ir_instr_to_text(Arena *arena, const IrInstr *instr);

/* One function, not yet validated; or NULL, with "PATH:LINE: cause" in `error`. */
IrFunction *ir_parse(Arena *arena, const char *path, const char *text, const char **error);

/* The words after the dots, each list ending in NULL. Inputs of later kinds are written as numbers. */
extern const char *const ir_space_names[], *const ir_atomic_names[], *const ir_input_names[];

#endif
