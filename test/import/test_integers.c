/* Every integer operation at usual and odd widths, against the host's arithmetic. */
#include "test/import/importing.h"

typedef unsigned __int128 Wide;
typedef __int128 SignedWide;

typedef struct {
    Wide x, y, z, mask;
    SignedWide sx, sy;
    unsigned bits;
} Operands;

static SignedWide as_signed(Wide value, unsigned bits)
{
    return (SignedWide)(value << (128 - bits)) >> (128 - bits);
}

static Wide clamped(SignedWide value, SignedWide least, SignedWide most)
{
    return (Wide)(value < least ? least : value > most ? most : value);
}

static Wide signed_clamp(Operands o, SignedWide value)
{
    return clamped(value, -(SignedWide)(o.mask / 2) - 1, (SignedWide)(o.mask / 2));
}

static Wide reversed(Operands o, unsigned unit)
{
    Wide result = 0;
    for (unsigned at = 0; at < o.bits; at += unit)
        result = result << unit | (o.x >> at & ((1U << unit) - 1));
    return result;
}

static Wide trailing_zeros(Wide value, unsigned bits)
{
    return !bits || value & 1 ? 0 : 1 + trailing_zeros(value >> 1, bits - 1);
}

static Wide ones(Wide value)
{
    return value ? (value & 1) + ones(value >> 1) : 0;
}

static Wide high_half_shifted_left(Operands o, unsigned count)
{
    return !count ? o.x : count == o.bits ? o.y : o.x << count | o.y >> (o.bits - count);
}

typedef enum { PLAIN, SHIFT, DIVISION, COMPARISON, CALL_1, CALL_FLAGGED, CALL_2, CALL_3, OVERFLOW } Form;

/* clang-format off */
#define OPERATIONS(X)                                                                           \
    X("add", PLAIN, 128, o.x + o.y)                                                             \
    X("sub", PLAIN, 128, o.x - o.y)                                                             \
    X("mul", PLAIN, 128, o.x * o.y)                                                             \
    X("and", PLAIN, 128, o.x & o.y)                                                             \
    X("or", PLAIN, 128, o.x | o.y)                                                              \
    X("xor", PLAIN, 128, o.x ^ o.y)                                                             \
    X("shl", SHIFT, 128, o.x << o.y)                                                            \
    X("lshr", SHIFT, 128, o.x >> o.y)                                                           \
    X("ashr", SHIFT, 128, o.sx >> o.y)                                                          \
    X("udiv", DIVISION, 32, o.x / o.y)                                                          \
    X("urem", DIVISION, 32, o.x % o.y)                                                          \
    X("sdiv", DIVISION, 32, o.sx / o.sy)                                                        \
    X("srem", DIVISION, 32, o.sx % o.sy)                                                        \
    X("eq", COMPARISON, 128, o.x == o.y)                                                        \
    X("ne", COMPARISON, 128, o.x != o.y)                                                        \
    X("ult", COMPARISON, 128, o.x < o.y)                                                        \
    X("ule", COMPARISON, 128, o.x <= o.y)                                                       \
    X("uge", COMPARISON, 128, o.x >= o.y)                                                       \
    X("sgt", COMPARISON, 128, o.sx > o.sy)                                                      \
    X("sle", COMPARISON, 128, o.sx <= o.sy)                                                     \
    X("ctpop", CALL_1, 128, ones(o.x))                                                          \
    X("bswap", CALL_1, 128, reversed(o, 8))                                                     \
    X("bitreverse", CALL_1, 128, reversed(o, 1))                                                \
    X("cttz", CALL_FLAGGED, 128, trailing_zeros(o.x, o.bits))                                   \
    X("ctlz", CALL_FLAGGED, 128, trailing_zeros(reversed(o, 1), o.bits))                        \
    X("abs", CALL_FLAGGED, 96, o.sx < 0 ? -o.sx : o.sx)                                         \
    X("umin", CALL_2, 128, o.x < o.y ? o.x : o.y)                                               \
    X("umax", CALL_2, 128, o.x > o.y ? o.x : o.y)                                               \
    X("smin", CALL_2, 128, o.sx < o.sy ? o.sx : o.sy)                                           \
    X("smax", CALL_2, 128, o.sx > o.sy ? o.sx : o.sy)                                           \
    X("uadd.sat", CALL_2, 96, o.x + o.y > o.mask ? o.mask : o.x + o.y)                          \
    X("usub.sat", CALL_2, 96, o.x > o.y ? o.x - o.y : 0)                                        \
    X("sadd.sat", CALL_2, 96, signed_clamp(o, o.sx + o.sy))                                     \
    X("ssub.sat", CALL_2, 96, signed_clamp(o, o.sx - o.sy))                                     \
    X("fshl", CALL_3, 128, high_half_shifted_left(o, (unsigned)(o.z % o.bits)))                 \
    X("fshr", CALL_3, 128, high_half_shifted_left(o, o.bits - (unsigned)(o.z % o.bits)))        \
    X("uadd", OVERFLOW, 96, o.x + o.y > o.mask)                                                 \
    X("usub", OVERFLOW, 96, o.x < o.y)                                                          \
    X("umul", OVERFLOW, 64, o.x * o.y > o.mask)                                                 \
    X("sadd", OVERFLOW, 96, signed_clamp(o, o.sx + o.sy) != (Wide)(o.sx + o.sy))                \
    X("ssub", OVERFLOW, 96, signed_clamp(o, o.sx - o.sy) != (Wide)(o.sx - o.sy))                \
    X("smul", OVERFLOW, 64, signed_clamp(o, o.sx * o.sy) != (Wide)(o.sx * o.sy))
/* clang-format on */

#define AS_ROW(name, form, most_bits, result) {name, form, most_bits},
static const struct {
    const char *name;
    Form form;
    unsigned most_bits;
} operations[] = {OPERATIONS(AS_ROW)};

static Wide expected(size_t index, Operands o)
{
    size_t row = 0;
#define AS_CHOICE(name, form, most_bits, result) row++ == index ? (Wide)(result):
    return OPERATIONS(AS_CHOICE) 0;
}

static uint64_t random_state = 1;

static Wide random_operand(unsigned bits)
{
    Wide noise = 0;
    for (int i = 0; i < 5; i++) {
        random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
        noise = noise << 32 | random_state >> 32;
    }
    unsigned choice = (unsigned)(random_state >> 20), place = choice / 16 % 2 ? bits - 1 : choice / 32 % bits;
    Wide edge = (choice & 1 ? 0 : (Wide)1 << place) + choice / 2 % 3 - 1;
    return choice / 4096 % 3 ? (noise << (bits - 1) << 1) ^ (edge & (~(Wide)0 >> (128 - bits))) : noise;
}

/* Makes `y` valid for the operation, and leaves the bits above its width alone. */
static Wide valid_second(Form form, Wide y, unsigned bits)
{
    Wide mask = ~(Wide)0 >> (128 - bits), own = y & mask;
    if (form == SHIFT)
        own %= bits;
    if (form == DIVISION && (own == 0 || own == mask))
        own = 2;
    return (y & ~mask) | own;
}

/* How an operand arrives: with junk above it, as a constant, or extended from half its width. */
typedef enum { TRUNCATED, CONSTANT, ZERO_EXTENDED, SIGN_EXTENDED, SOURCE_COUNT } Source;

static const char *operand_text(Arena *arena, char name, const char *pointer, unsigned bits, Source source,
                                Wide value)
{
    if (source == CONSTANT)
        return arena_printf(arena, "%%%c = freeze i%u u0x%016llx%016llx\n", name, bits,
                            (unsigned long long)(value >> 64), (unsigned long long)value);
    unsigned loaded = source == TRUNCATED ? bits : bits / 2;
    return arena_printf(arena,
                        "%%%c0 = load i128, ptr addrspace(1) %s, align 16\n%%%c1 = %s i128 %%%c0 to i%u\n"
                        "%%%c = %s i%u %%%c1 to i%u\n",
                        name, pointer, name, loaded < 128 ? "trunc" : "bitcast", name, loaded, name,
                        source == TRUNCATED       ? "bitcast"
                        : source == ZERO_EXTENDED ? "zext"
                                                  : "sext",
                        loaded, name, bits);
}

static Wide as_it_arrives(Wide value, unsigned bits, Source source)
{
    if (source == SIGN_EXTENDED)
        value = (Wide)as_signed(value, bits / 2);
    return value & (~(Wide)0 >> (128 - (source == ZERO_EXTENDED ? bits / 2 : bits)));
}

/* Computes %r, and gives any declaration that it needs. */
static const char *operation_text(Arena *arena, size_t index, unsigned bits, const char **declaration)
{
    const char *name = operations[index].name, *type = arena_printf(arena, "i%u", bits), *result = type;
    const char *operands = arena_printf(arena, "%s %%x, %s %%y", type, type);
    Form form = operations[index].form;
    if (form <= COMPARISON)
        return arena_printf(arena, "%%r = %s %s %s %%x, %%y\n", form == COMPARISON ? "icmp" : "", name, type);
    if (form == CALL_1 || form == CALL_FLAGGED)
        operands = arena_printf(arena, "%s %%x%s", type, form == CALL_1 ? "" : ", i1 false");
    if (form == CALL_3)
        operands = arena_printf(arena, "%s, %s %%z", operands, type);
    if (form == OVERFLOW)
        result = arena_printf(arena, "{%s, i1}", type);
    const char *callee =
        arena_printf(arena, "%s @llvm.%s%s.%s", result, name, form == OVERFLOW ? ".with.overflow" : "", type);
    *declaration = arena_printf(arena, "declare %s(%s)", callee,
                                form == CALL_FLAGGED ? arena_printf(arena, "%s, i1", type) : operands);
    if (form == OVERFLOW)
        return arena_printf(arena, "%%pair = call %s(%s)\n%%r = extractvalue %s %%pair, 1\n", callee,
                            operands, result);
    return arena_printf(arena, "%%r = call %s(%s)\n", callee, operands);
}

static void check_operation(size_t index, unsigned bits, Source first, Source second, bool signed_result)
{
    Imported imported = {0};
    Arena *arena = &imported.arena;
    Form form = operations[index].form;
    Wide constant = valid_second(form, random_operand(bits), bits) & (~(Wide)0 >> (128 - bits));
    unsigned result_bits = form == COMPARISON || form == OVERFLOW ? 1 : bits;
    const char *declaration = "", *operation = operation_text(arena, index, bits, &declaration);
    const char *body = arena_printf(
        arena, "%s%s%s%s%%wide = %s i%u %%r to i128\nstore i128 %%wide, ptr addrspace(1) %%out, align 16",
        operand_text(arena, 'x', "%row", bits, first, 0),
        operand_text(arena, 'y', "%second", bits, second, constant),
        operand_text(arena, 'z', "%third", bits, second, constant), operation,
        result_bits == 128 ? "bitcast"
        : signed_result    ? "sext"
                           : "zext",
        result_bits);
    bool right = must_import(&imported, kernel_with_rows(&imported, declaration, body));
    for (int round = 0; right && round < 4; round++) {
        Machine machine = {0};
        Wide rows[IR_LANES][4];
        for (int lane = 0; lane < IR_LANES; lane++) {
            rows[lane][0] = random_operand(bits);
            rows[lane][1] = second == CONSTANT ? constant : valid_second(form, random_operand(bits), bits);
            rows[lane][2] = second == CONSTANT ? constant : random_operand(bits);
        }
        memcpy(machine.global, rows, sizeof rows);
        right = CHECK(!interpret(imported.fn, &machine));
        memcpy(rows, machine.global, sizeof rows);
        for (int lane = 0; right && lane < IR_LANES; lane++) {
            Operands o = {as_it_arrives(rows[lane][0], bits, first),
                          as_it_arrives(rows[lane][1], bits, second),
                          as_it_arrives(rows[lane][2], bits, second), ~(Wide)0 >> (128 - bits), .bits = bits};
            o.sx = as_signed(o.x, bits);
            o.sy = as_signed(o.y, bits);
            Wide want = as_it_arrives(expected(index, o), result_bits, TRUNCATED);
            right = CHECK(rows[lane][3] == (signed_result ? (Wide)as_signed(want, result_bits) : want));
            if (!right)
                fprintf(stderr, "    x %#llx, y %#llx in:\n%s\n", (unsigned long long)o.x,
                        (unsigned long long)o.y, body);
        }
    }
    arena_free(arena);
}

static bool applies(size_t index, unsigned bits, Source first, Source second)
{
    Form form = operations[index].form;
    bool is_extended = second >= ZERO_EXTENDED, odd_rotation = form == CALL_3 && bits > 32 && bits % 64;
    return bits <= operations[index].most_bits && first != CONSTANT && (!is_extended || second == first) &&
           (bits > 1 || (form != DIVISION && first == TRUNCATED)) &&
           !(is_extended && (form == SHIFT || form == DIVISION)) && !odd_rotation &&
           (bits % 16 == 0 || strcmp(operations[index].name, "bswap") != 0);
}

static void operations_agree_with_the_host(void)
{
    static const unsigned widths[] = {1, 3, 8, 16, 24, 31, 32, 33, 48, 64, 96, 128};
    unsigned checked = 0;
    for (size_t index = 0; index < COUNT_OF(operations); index++)
        for (size_t width = 0; width < COUNT_OF(widths); width++)
            for (Source first = 0; first < SOURCE_COUNT; first++)
                for (Source second = 0; second < SOURCE_COUNT; second++)
                    if (applies(index, widths[width], first, second))
                        check_operation(index, widths[width], first, second, checked++ % 3 == 0);
    CHECK(checked > 3000);
}

int main(void)
{
    RUN(operations_agree_with_the_host);
    return check_summary();
}
