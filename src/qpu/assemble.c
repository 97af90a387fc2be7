/* The assembler's two passes over a program: labels, directives and repeats. */
#include "qpu/parser.h"

#include <string.h>

enum { MOST_INSTRUCTIONS = 1 << 20 };

int qpu_find_label(const QpuAssembly *assembly, const char *name)
{
    for (uint32_t i = 0; i < assembly->labels.count; i++)
        if (strcmp(assembly->labels.items[i].name, name) == 0)
            return (int)assembly->labels.items[i].instruction;
    return -1;
}

static void define_label(AsmParser *parser, const char *name)
{
    if (parser->labels_known)
        return;
    if (qpu_find_label(&parser->result, name) >= 0)
        asm_fail(parser, "label '%s' is defined twice", name);
    QpuLabel label = {arena_copy(parser->arena, name, strlen(name) + 1), parser->result.words.count};
    VEC_PUSH(parser->arena, parser->result.labels, label);
}

static void set_symbol(AsmParser *parser, const char *name, AsmValue value)
{
    AsmSymbol *symbol = asm_find_symbol(parser, name);
    if (symbol)
        symbol->value = value;
    else
        VEC_PUSH(parser->arena, parser->symbols,
                 (AsmSymbol){arena_copy(parser->arena, name, strlen(name) + 1), value});
}

static void emit(AsmParser *parser, uint64_t word)
{
    if (parser->result.words.count == MOST_INSTRUCTIONS)
        asm_fail(parser, "more than %d instructions", MOST_INSTRUCTIONS);
    VEC_PUSH(parser->arena, parser->result.words, word);
}

static void skip_line(AsmParser *parser)
{
    parser->at += strcspn(parser->at, "\n");
    parser->at += *parser->at == '\n';
}

static bool at_end_of_line(AsmParser *parser)
{
    asm_accept(parser, "");
    return !*parser->at || *parser->at == '\n' || *parser->at == '#';
}

static void finish_line(AsmParser *parser)
{
    if (!at_end_of_line(parser))
        asm_fail(parser, "unexpected '%c'", *parser->at);
    skip_line(parser);
}

static void read_block(AsmParser *parser, bool repeated);

static void skip_block(AsmParser *parser)
{
    for (int depth = 1; depth && *parser->at;) {
        depth += asm_accept(parser, ".rep") ? 1 : asm_accept(parser, ".endr") ? -1 : 0;
        if (depth)
            skip_line(parser);
    }
}

static void repeat(AsmParser *parser)
{
    AsmWord counter = asm_word(parser);
    asm_expect(parser, ",");
    uint32_t count = asm_number(parser);
    if (count > MOST_INSTRUCTIONS)
        asm_fail(parser, "too many repeats");
    finish_line(parser);
    const char *body = parser->at;
    if (!count)
        skip_block(parser);
    for (uint32_t i = 0; i < count; i++) {
        parser->at = body;
        set_symbol(parser, counter.text, (AsmValue){.number = i});
        read_block(parser, true);
    }
}

static void read_directive(AsmParser *parser)
{
    AsmWord directive = asm_word(parser);
    if (strcmp(directive.text, "rep") == 0) {
        repeat(parser);
    } else if (strcmp(directive.text, "set") == 0) {
        AsmWord name = asm_word(parser);
        asm_expect(parser, ",");
        set_symbol(parser, name.text, asm_value(parser));
    } else if (strcmp(directive.text, "word") == 0) {
        emit(parser, strtoull(asm_word(parser).text, NULL, 0));
    } else {
        asm_fail(parser, "unexpected directive '.%s'", directive.text);
    }
}

static void read_labels(AsmParser *parser)
{
    for (;;) {
        const char *start = parser->at;
        AsmWord name = asm_word(parser);
        if (!name.text[0] || !asm_accept(parser, ":")) {
            parser->at = start;
            return;
        }
        define_label(parser, name.text);
    }
}

static void read_block(AsmParser *parser, bool repeated)
{
    for (; *parser->at; finish_line(parser)) {
        read_labels(parser);
        if (repeated && asm_accept(parser, ".endr"))
            return;
        if (asm_accept(parser, ".")) {
            read_directive(parser);
        } else if (!at_end_of_line(parser)) {
            QpuInstr instr = asm_instruction(parser);
            emit(parser, qpu_encode(&instr));
        }
    }
    if (repeated)
        asm_fail(parser, "'.rep' without '.endr'");
}

static void run_passes(AsmParser *parser)
{
    if (setjmp(parser->on_error)) {
        parser->result.words.count = 0;
        return;
    }
    for (int pass = 0; pass < 2; pass++) {
        parser->at = parser->text;
        parser->labels_known = pass;
        parser->symbols.count = parser->result.words.count = 0;
        read_block(parser, false);
    }
}

QpuAssembly qpu_assemble(Arena *arena, const char *text)
{
    AsmParser parser = {.arena = arena, .text = text};
    run_passes(&parser);
    return parser.result;
}
