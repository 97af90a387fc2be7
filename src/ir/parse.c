/* Reads the text form. Names may be used before they are defined. */
#include "ir/text.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

enum { NAME_BUCKETS = 4096 };

/* A value's name keeps its '%', so blocks and values share one table. */
typedef struct Name {
    const char *text;
    struct Name *same_bucket;
    uint32_t line; /* of its definition, or else its first use */
    bool defined;
    IrValue value; /* a stand-in that forwards to the definition */
    IrBlock *block;
    VEC(IrBlock *) stated_preds;
} Name;

typedef struct {
    Arena *arena;
    IrFunction *fn;
    IrBlock *block;
    const char *path, *at, *error;
    uint32_t line;
    Name *buckets[NAME_BUCKETS];
    VEC(Name *) names;
    VEC(IrBlock *) blocks; /* in the order of their labels */
    VEC(IrValue) operands;
    jmp_buf failed;
} Parser;

__attribute__((format(printf, 2, 3))) static _Noreturn void fail(Parser *p, const char *format, ...)
{
    char cause[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    p->error = arena_printf(p->arena, "%s:%u: %s", p->path, p->line, cause);
    longjmp(p->failed, 1);
}

static char peek(Parser *p)
{
    p->at += strspn(p->at, " \t\r");
    if (*p->at == ';')
        p->at += strcspn(p->at, "\n");
    return *p->at;
}

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '%';
}

static bool accept_token(Parser *p, const char *token)
{
    size_t length = strlen(token);
    peek(p);
    if (strncmp(p->at, token, length) != 0 ||
        (is_name_char(token[length - 1]) && is_name_char(p->at[length])))
        return false;
    p->at += length;
    return true;
}

static void expect(Parser *p, const char *token)
{
    if (!accept_token(p, token))
        fail(p, "expected '%s'", token);
}

static bool at_line_end(Parser *p)
{
    return peek(p) == '\n' || !*p->at;
}

static void skip_empty_lines(Parser *p)
{
    for (; peek(p) == '\n'; p->at++)
        p->line++;
}

static void end_line(Parser *p)
{
    if (!at_line_end(p))
        fail(p, "unexpected '%.*s'", (int)strcspn(p->at, "\r\n"), p->at);
    skip_empty_lines(p);
}

static const char *parse_word(Parser *p)
{
    peek(p);
    const char *start = p->at;
    while (is_name_char(*p->at))
        p->at++;
    if (p->at == start)
        fail(p, "expected a name");
    char *word = arena_alloc(p->arena, (size_t)(p->at - start) + 1);
    return memcpy(word, start, (size_t)(p->at - start));
}

static uint32_t parse_number(Parser *p)
{
    if (!isdigit((unsigned char)peek(p)) && *p->at != '-')
        fail(p, "expected a number");
    char *end;
    long long number = strtoll(p->at, &end, 0);
    if (end == p->at || number < INT32_MIN || number > UINT32_MAX)
        fail(p, "expected a number of 32 bits");
    p->at = end;
    return (uint32_t)number;
}

/* A dot, then one of `names` or a number. */
static uint32_t parse_suffix(Parser *p, const char *const *names)
{
    expect(p, ".");
    for (uint32_t i = 0; names && names[i]; i++)
        if (accept_token(p, names[i]))
            return i;
    if (isalpha((unsigned char)peek(p)))
        fail(p, "unknown suffix '%s'", parse_word(p));
    return parse_number(p);
}

static Name *parse_name(Parser *p)
{
    const char *text = parse_word(p);
    uint32_t hash = 0;
    for (const char *c = text; *c; c++)
        hash = hash * 37 + (unsigned char)*c;
    Name **bucket = &p->buckets[hash % NAME_BUCKETS];
    for (Name *name = *bucket; name; name = name->same_bucket)
        if (!strcmp(name->text, text))
            return name;
    Name *name = ARENA_NEW(p->arena, Name, 1);
    *name = (Name){.text = text, .same_bucket = *bucket, .line = p->line};
    if (*text == '%')
        name->value = ARENA_NEW(p->arena, IrInstr, 1);
    else
        name->block = p->blocks.count ? ir_new_block(p->fn) : p->fn->blocks.items[0];
    VEC_PUSH(p->arena, p->names, name);
    return *bucket = name;
}

static Name *parse_label(Parser *p)
{
    if (peek(p) == '%')
        fail(p, "expected a block's name");
    return parse_name(p);
}

static Name *define(Parser *p, Name *name)
{
    if (name->defined)
        fail(p, "%s is already defined on line %u", name->text, name->line);
    name->defined = true;
    name->line = p->line;
    return name;
}

static IrValue parse_operand(Parser *p)
{
    if (peek(p) == '%')
        return parse_name(p)->value;
    if (accept_token(p, "undef"))
        return ir_undef(p->fn, accept_token(p, ".bool") ? IR_BOOL : IR_WORD);
    if (accept_token(p, "true"))
        return ir_truth(p->fn, true);
    if (accept_token(p, "false"))
        return ir_truth(p->fn, false);
    char *end;
    float number = strtof(p->at, &end); /* takes a hexadecimal number's last 'f' as a digit */
    if (end == p->at || *end != 'f')
        return ir_const(p->fn, parse_number(p));
    p->at = end + 1;
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return ir_const(p->fn, bits);
}

static IrAccess parse_access(Parser *p)
{
    IrAccess access = {.objects = IR_ANY_OBJECT};
    access.space = (uint8_t)parse_suffix(p, ir_space_names);
    access.bytes = (uint8_t)parse_suffix(p, NULL);
    access.is_volatile = accept_token(p, ".volatile");
    access.coherent = accept_token(p, ".coherent");
    access.unaligned = accept_token(p, ".unaligned");
    access.some_active = accept_token(p, ".some_active");
    access.lanes_apart = accept_token(p, ".lanes_apart");
    access.elements = accept_token(p, "*") ? (uint8_t)parse_number(p) : 0;
    if (accept_token(p, "{"))
        for (access.objects = 0; !accept_token(p, "}"); accept_token(p, ","))
            access.objects |= ir_object_bit(parse_number(p));
    return access;
}

static IrOp parse_op(Parser *p)
{
    const char *word = parse_word(p);
    for (IrOp op = 0; op < IR_OP_COUNT; op++)
        if (op != IR_CONST && op != IR_UNDEF && !strcmp(ir_op_info[op].name, word))
            return op;
    fail(p, "unknown operation '%s'", word);
}

static uint32_t parse_imm(Parser *p, IrOp op)
{
    if (!(ir_op_info[op].flags & IR_ATTR) && !(*p->at == '.' && isdigit((unsigned char)p->at[1])))
        return 0;
    if (op != IR_INPUT)
        return parse_suffix(p, op == IR_ATOMIC ? ir_atomic_names : NULL);
    uint32_t kind = parse_suffix(p, ir_input_names);
    return VARIANT_INPUT(kind, parse_suffix(p, NULL));
}

static void parse_successor(Parser *p)
{
    IrBlock *to = parse_label(p)->block;
    p->block->succ[p->block->succ_count++] = to;
    VEC_PUSH(p->arena, to->preds, p->block);
}

static void parse_operands(Parser *p, IrOp op)
{
    p->operands.count = 0;
    bool any = op != IR_JUMP && !at_line_end(p) && *p->at != '<' && strncmp(p->at, "at ", 3) != 0;
    for (; any; any = !(ir_op_info[op].flags & IR_ENDS) && accept_token(p, ","))
        VEC_PUSH(p->arena, p->operands, parse_operand(p));
    if (ir_op_info[op].flags & IR_MEMORY)
        VEC_PUSH(p->arena, p->operands, accept_token(p, "if") ? parse_operand(p) : ir_truth(p->fn, true));
    if (op == IR_JUMP)
        parse_successor(p);
    for (int i = 0; i < 2 && (op == IR_BRANCH || op == IR_BRANCH_ANY); i++) {
        expect(p, ",");
        parse_successor(p);
    }
}

static void parse_instr(Parser *p)
{
    if (!p->block || (p->block->last && ir_is(p->block->last, IR_ENDS)))
        fail(p, "expected a label");
    Name *result = peek(p) == '%' ? define(p, parse_name(p)) : NULL;
    if (result)
        expect(p, "=");
    IrOp op = parse_op(p);
    uint32_t imm = parse_imm(p, op);
    IrType type = ir_op_info[op].result;
    if (type == IR_SAME)
        type = accept_token(p, ".bool") ? IR_BOOL : IR_WORD;
    if (result && type == IR_VOID)
        fail(p, "%s has no result", ir_op_info[op].name);
    IrAccess access = ir_op_info[op].flags & IR_MEMORY ? parse_access(p) : (IrAccess){0};
    parse_operands(p, op);

    IrInstr *instr = ir_new_instr(p->fn, op, type, p->operands.count);
    instr->imm = imm;
    instr->access = access;
    for (uint32_t i = 0; i < instr->src_count; i++)
        instr->src[i] = p->operands.items[i];
    if (accept_token(p, "<="))
        instr->bound = parse_number(p);
    if (accept_token(p, "<<"))
        instr->low_zeros = (uint8_t)parse_number(p);
    if (accept_token(p, "at")) {
        instr->at.file = parse_number(p);
        expect(p, ":");
        instr->at.line = parse_number(p);
    }
    ir_insert(instr, p->block, NULL);
    if (result)
        result->value->replacement = instr;
}

static bool at_label(const Parser *p)
{
    size_t length = strcspn(p->at, ";\n");
    while (length && isspace((unsigned char)p->at[length - 1]))
        length--;
    return length && p->at[length - 1] == ':';
}

static void parse_block_head(Parser *p)
{
    Name *name = define(p, parse_label(p));
    p->block = name->block;
    VEC_PUSH(p->arena, p->blocks, p->block);
    p->block->cold = accept_token(p, "cold");
    for (bool more = accept_token(p, "from"); more; more = accept_token(p, ","))
        VEC_PUSH(p->arena, name->stated_preds, parse_label(p)->block);
    expect(p, ":");
}

static void parse_setting(Parser *p)
{
    const char *name = parse_word(p);
    expect(p, "=");
    uint32_t value = parse_number(p);
    if (!strcmp(name, "private_bytes")) {
        p->fn->private_bytes = value;
    } else if (!strcmp(name, "staging_rows")) {
        p->fn->staging_rows = value;
    } else if (!strcmp(name, "vpm_rows")) {
        p->fn->vpm_rows = value;
    } else if (!strcmp(name, "object")) {
        expect(p, "+");
        VEC_PUSH(p->arena, p->fn->private_objects, (IrExtent){value, parse_number(p)});
    } else {
        fail(p, "unknown setting '%s'", name);
    }
}

/* Puts the predecessors in their stated order, and gives the phis the room that ir_add_edge expects. */
static void finish_block(Parser *p, const Name *name)
{
    IrBlock *block = name->block;
    if (name->stated_preds.count && name->stated_preds.count != block->preds.count)
        fail(p, "%s has %u predecessors", name->text, block->preds.count);
    for (uint32_t i = 0; i < name->stated_preds.count; i++)
        block->preds.items[i] = name->stated_preds.items[i];
    IR_EACH_PHI (phi, block) {
        IrValue *roomy = ARENA_NEW(p->arena, IrValue, block->preds.capacity + phi->src_count);
        phi->src = memcpy(roomy, phi->src, phi->src_count * sizeof(IrValue));
    }
}

static void parse_function(Parser *p)
{
    skip_empty_lines(p);
    expect(p, "func");
    expect(p, "@");
    p->fn = ir_new_function(p->arena, parse_word(p));
    while (!accept_token(p, "{"))
        parse_setting(p);
    for (end_line(p); !accept_token(p, "}"); end_line(p)) {
        if (!*p->at)
            fail(p, "expected '}'");
        if (at_label(p))
            parse_block_head(p);
        else
            parse_instr(p);
    }
    end_line(p);
    if (*p->at)
        fail(p, "text after the function");
    VEC_EACH (entry, p->names) {
        const Name *name = *entry;
        p->line = name->line;
        if (!name->defined)
            fail(p, "%s is never defined", name->text);
        if (name->block)
            finish_block(p, name);
    }
    for (uint32_t i = 0; i < p->blocks.count; i++)
        p->fn->blocks.items[i] = p->blocks.items[i];
    ir_resolve(p->fn);
}

IrFunction *ir_parse(Arena *arena, const char *path, const char *text, const char **error)
{
    Parser *p = ARENA_NEW(arena, Parser, 1);
    p->arena = arena;
    p->path = path;
    p->at = text;
    p->line = 1;
    if (setjmp(p->failed)) {
        *error = p->error;
        return NULL;
    }
    parse_function(p);
    return p->fn;
}
