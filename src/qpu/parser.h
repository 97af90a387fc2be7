/* The assembler's inner parts: expression.c reads values, parse_instruction.c lines, assemble.c programs. */
#ifndef VC4CC_QPU_PARSER_H
#define VC4CC_QPU_PARSER_H

#include "qpu/assembly.h"

#include <setjmp.h>

enum { ASM_NONE = -1 };

/* A number, or a register with each way of reaching it. */
typedef struct {
    bool is_register;
    uint32_t number;
    int accumulator;       /* its QpuMux */
    int read[2], write[2]; /* its address on each side */
} AsmValue;

typedef struct {
    const char *name;
    AsmValue value;
} AsmSymbol;

typedef struct {
    Arena *arena;
    const char *text, *at;
    bool labels_known; /* the second pass */
    VEC(AsmSymbol) symbols;
    QpuAssembly result;
    jmp_buf on_error;
} AsmParser;

typedef struct {
    char text[64];
} AsmWord;

_Noreturn void asm_fail(AsmParser *parser, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These skip blanks first, but never leave the line. */
bool asm_accept(AsmParser *parser, const char *token);
void asm_expect(AsmParser *parser, const char *token);
AsmWord asm_word(AsmParser *parser); /* letters, digits and underscores; empty if there are none */
AsmValue asm_value(AsmParser *parser);
uint32_t asm_number(AsmParser *parser);

AsmSymbol *asm_find_symbol(AsmParser *parser, const char *name);
QpuInstr asm_instruction(AsmParser *parser);

static inline uint32_t asm_address(const AsmParser *parser)
{
    return parser->result.words.count * QPU_INSTRUCTION_BYTES;
}

#endif
