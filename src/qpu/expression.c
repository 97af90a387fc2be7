/* The assembler's tokens, register names and expressions. */
#include "qpu/names.h"
#include "qpu/parser.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void asm_fail(AsmParser *parser, const char *format, ...)
{
    char message[160];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    unsigned line = 1;
    for (const char *c = parser->text; c < parser->at; c++)
        line += *c == '\n';
    parser->result.error = arena_printf(parser->arena, "line %u: %s", line, message);
    longjmp(parser->on_error, 1);
}

static void skip_blanks(AsmParser *parser)
{
    while (*parser->at == ' ' || *parser->at == '\t' || *parser->at == '\r')
        parser->at++;
}

bool asm_accept(AsmParser *parser, const char *token)
{
    skip_blanks(parser);
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0)
        return false;
    parser->at += length;
    return true;
}

void asm_expect(AsmParser *parser, const char *token)
{
    if (!asm_accept(parser, token))
        asm_fail(parser, "expected '%s'", token);
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

AsmWord asm_word(AsmParser *parser)
{
    AsmWord word = {{0}};
    skip_blanks(parser);
    for (size_t length = 0; is_word_character(*parser->at); length++) {
        if (length + 1 == sizeof word.text)
            asm_fail(parser, "name too long");
        word.text[length] = *parser->at++;
    }
    return word;
}

AsmSymbol *asm_find_symbol(AsmParser *parser, const char *name)
{
    VEC_EACH (symbol, parser->symbols)
        if (symbol->name[0] == name[0] && strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

static bool find_port(const char *const names[64][2], const char *name, int addresses[2])
{
    for (int address = QPU_FILE_REGISTERS; address < 64; address++)
        for (int side = 0; side < 2 && names[address][0]; side++)
            if (names[address][side][0] == name[0] && strcmp(names[address][side], name) == 0)
                addresses[side] = address;
    return addresses[0] != ASM_NONE || addresses[1] != ASM_NONE;
}

static bool find_register(const char *name, AsmValue *value)
{
    *value = (AsmValue){true, 0, ASM_NONE, {ASM_NONE, ASM_NONE}, {ASM_NONE, ASM_NONE}};
    if (name[0] == 'r' && (name[1] == 'a' || name[1] == 'b') && isdigit((unsigned char)name[2])) {
        char *end;
        unsigned long number = strtoul(name + 2, &end, 10);
        value->read[name[1] - 'a'] = value->write[name[1] - 'a'] = (int)number;
        return !*end && number < QPU_FILE_REGISTERS;
    }
    if (name[0] == 'r' && name[1] >= '0' && name[1] <= '5' && !name[2])
        value->accumulator = name[1] - '0';
    bool readable = find_port(qpu_read_names, name, value->read);
    bool writable = find_port(qpu_write_names, name, value->write);
    return readable || writable || value->accumulator != ASM_NONE;
}

static AsmValue number(uint32_t bits)
{
    return (AsmValue){.number = bits};
}

static bool at_float(const AsmParser *parser)
{
    const char *after_digits = parser->at + strspn(parser->at, "0123456789");
    return after_digits != parser->at && after_digits[0] == '.' && isdigit((unsigned char)after_digits[1]);
}

static AsmValue literal(AsmParser *parser)
{
    char *end;
    uint32_t bits;
    if (at_float(parser)) {
        float value = strtof(parser->at, &end);
        memcpy(&bits, &value, sizeof bits);
    } else {
        unsigned long long wide = strtoull(parser->at, &end, 0);
        if (wide > UINT32_MAX)
            asm_fail(parser, "number wider than 32 bits");
        bits = (uint32_t)wide;
    }
    parser->at = end;
    return number(bits);
}

static AsmValue named_value(AsmParser *parser)
{
    AsmWord name = asm_word(parser);
    AsmValue value;
    if (!name.text[0])
        asm_fail(parser, "expected a register or a number");
    if (find_register(name.text, &value))
        return value;
    const AsmSymbol *symbol = asm_find_symbol(parser, name.text);
    if (symbol)
        return symbol->value;
    int label = qpu_find_label(&parser->result, name.text);
    if (label < 0 && parser->labels_known)
        asm_fail(parser, "unknown name '%s'", name.text);
    return number(label < 0 ? 0 : (uint32_t)label * QPU_INSTRUCTION_BYTES);
}

static uint32_t as_number(AsmParser *parser, AsmValue value)
{
    if (value.is_register)
        asm_fail(parser, "expected a number, not a register");
    return value.number;
}

static AsmValue primary(AsmParser *parser)
{
    AsmValue value;
    if (asm_accept(parser, "(")) {
        value = asm_value(parser);
        asm_expect(parser, ")");
        return value;
    }
    if (asm_accept(parser, "-")) {
        skip_blanks(parser);
        if (at_float(parser))
            return number(literal(parser).number ^ 1U << 31);
        if (*parser->at == '(' || is_word_character(*parser->at))
            return number(-as_number(parser, primary(parser)));
        find_register("-", &value);
        return value;
    }
    if (asm_accept(parser, "~"))
        return number(~as_number(parser, primary(parser)));
    if (asm_accept(parser, "."))
        return number(asm_address(parser));
    return isdigit((unsigned char)*parser->at) ? literal(parser) : named_value(parser);
}

static AsmValue later_register(AsmParser *parser, AsmValue value, uint32_t step)
{
    int side = value.read[QPU_SIDE_A] == ASM_NONE;
    uint32_t first = (uint32_t)value.read[side];
    if (first >= QPU_FILE_REGISTERS || first + step >= QPU_FILE_REGISTERS)
        asm_fail(parser, "no such register");
    value.read[side] = value.write[side] = (int)(first + step);
    return value;
}

static AsmValue apply(AsmParser *parser, char sign, AsmValue left, uint32_t b)
{
    if (left.is_register && (sign == '+' || sign == '-'))
        return later_register(parser, left, sign == '+' ? b : -b);
    uint32_t a = as_number(parser, left);
    switch (sign) {
    case '|': return number(a | b);
    case '^': return number(a ^ b);
    case '&': return number(a & b);
    case '<': return number(a << (b & 31));
    case '>': return number(a >> (b & 31));
    case '+': return number(a + b);
    case '-': return number(a - b);
    case '*': return number(a * b);
    default:
        if (!b)
            asm_fail(parser, "division by zero");
        return number(sign == '/' ? a / b : a % b);
    }
}

static int precedence(const char *at)
{
    switch (*at) {
    case '|': return 1;
    case '^': return 2;
    case '&': return 3;
    case '<':
    case '>': return at[1] == at[0] ? 4 : 0;
    case '+':
    case '-': return 5;
    case '*':
    case '/':
    case '%': return 6;
    default: return 0;
    }
}

static AsmValue expression(AsmParser *parser, int above)
{
    AsmValue left = primary(parser);
    for (;;) {
        skip_blanks(parser);
        char sign = *parser->at;
        int level = precedence(parser->at);
        bool shifts = sign == '<' || sign == '>';
        if (level <= above || (shifts && left.is_register)) /* a rotation, which the caller reads */
            return left;
        parser->at += 1 + shifts;
        left = apply(parser, sign, left, as_number(parser, expression(parser, level)));
    }
}

AsmValue asm_value(AsmParser *parser)
{
    return expression(parser, 0);
}

uint32_t asm_number(AsmParser *parser)
{
    return as_number(parser, asm_value(parser));
}
