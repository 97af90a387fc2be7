/* The reference for every ALU result. Float arithmetic is done exactly in doubles and then cut short. */
#include "qpu/eval.h"

#include <string.h>

#define SIGN 0x80000000U
#define INFINITE 0x7f800000U

static int exponent_of(uint32_t bits)
{
    return (int)(bits >> 23 & 0xff);
}

/* Of a finite number. */
static double value_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return exponent_of(bits) ? value : 0.0;
}

static uint32_t toward_zero(double exact)
{
    uint64_t bits;
    memcpy(&bits, &exact, sizeof bits);
    uint32_t sign = (uint32_t)(bits >> 32) & SIGN;
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + 127;
    if (exponent <= 0)
        return 0;
    if (exponent >= 255)
        return sign | INFINITE;
    return sign | (uint32_t)exponent << 23 | ((uint32_t)(bits >> 29) & 0x7fffff);
}

/* An addend far below the other only decides which way the sum is cut. Raising it to just under the other's
 * last place keeps the result and makes the sum exact in a double. */
static double addend(uint32_t bits, uint32_t other)
{
    const uint32_t reach = 26 << 23;
    if (exponent_of(bits) && (bits & INFINITE) + reach < (other & INFINITE))
        return value_of((bits & SIGN) | ((other & INFINITE) - reach));
    return value_of(bits);
}

static uint32_t float_add(uint32_t a, uint32_t b)
{
    if (exponent_of(b) == 255)
        return (b & SIGN) | INFINITE;
    if (exponent_of(a) == 255)
        return (a & SIGN) | INFINITE;
    return toward_zero(addend(a, b) + addend(b, a));
}

static uint32_t float_multiply(uint32_t a, uint32_t b)
{
    if (!exponent_of(a) || !exponent_of(b))
        return 0;
    if (exponent_of(a) == 255 || exponent_of(b) == 255)
        return ((a ^ b) & SIGN) | INFINITE;
    return toward_zero(value_of(a) * value_of(b));
}

static uint32_t float_to_int(uint32_t a)
{
    return exponent_of(a) >= 127 + 31 ? 0 : (uint32_t)(int32_t)value_of(a);
}

/* Orders bit patterns by sign and magnitude, with the zeros equal. */
static int32_t float_rank(uint32_t bits)
{
    int32_t magnitude = (int32_t)(bits & ~SIGN);
    return bits & SIGN ? -magnitude : magnitude;
}

static int32_t clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

static uint32_t each_byte(QpuOp op, uint32_t a, uint32_t b)
{
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        int32_t x = (int32_t)(a >> shift & 0xff), y = (int32_t)(b >> shift & 0xff), byte;
        switch (op) {
        case QPU_V8ADDS: byte = x + y; break;
        case QPU_V8SUBS: byte = x - y; break;
        case QPU_V8MULD: byte = (x * y + 127) / 255; break;
        case QPU_V8MIN: byte = x < y ? x : y; break;
        default: byte = x > y ? x : y; break;
        }
        result |= (uint32_t)clamp(byte, 0, 255) << shift;
    }
    return result;
}

bool qpu_eval_carry(QpuOp op, uint32_t a, uint32_t b)
{
    unsigned count = b & 31;
    switch (op) {
    case QPU_FADD:
    case QPU_FSUB:
    case QPU_ITOF: return (int32_t)qpu_eval_lane(op, a, b) > 0;
    case QPU_FMIN:
    case QPU_FMAX: return float_rank(a) > float_rank(b);
    case QPU_FMINABS:
    case QPU_FMAXABS: return (a & ~SIGN) > (b & ~SIGN);
    case QPU_ADD: return a + b < a;
    case QPU_SUB: return a < b;
    case QPU_SHR:
    case QPU_ASR: return count && (a >> (count - 1) & 1);
    case QPU_SHL: return count && (a >> (32 - count) & 1);
    case QPU_MIN:
    case QPU_MAX: return (int32_t)a > (int32_t)b;
    default: return false;
    }
}

uint32_t qpu_eval_lane(QpuOp op, uint32_t a, uint32_t b)
{
    unsigned count = b & 31;
    switch (op) {
    case QPU_FADD: return float_add(a, b);
    case QPU_FSUB: return float_add(a, b ^ SIGN);
    case QPU_FMUL: return float_multiply(a, b);
    case QPU_MIN:
    case QPU_FMIN: return qpu_eval_carry(op, a, b) ? b : a;
    case QPU_MAX:
    case QPU_FMAX: return qpu_eval_carry(op, a, b) ? a : b;
    case QPU_FMINABS: return (qpu_eval_carry(op, a, b) ? b : a) & ~SIGN;
    case QPU_FMAXABS: return (qpu_eval_carry(op, a, b) ? a : b) & ~SIGN;
    case QPU_FTOI: return float_to_int(a);
    case QPU_ITOF: return toward_zero((int32_t)a);
    case QPU_ADD: return a + b;
    case QPU_SUB: return a - b;
    case QPU_SHR: return a >> count;
    case QPU_ASR: return (uint32_t)((int32_t)a >> count);
    case QPU_ROR: return a >> count | a << (-count & 31);
    case QPU_SHL: return a << count;
    case QPU_AND: return a & b;
    case QPU_OR: return a | b;
    case QPU_XOR: return a ^ b;
    case QPU_NOT: return ~a;
    case QPU_CLZ: return a ? (uint32_t)__builtin_clz(a) : 32;
    case QPU_MUL24: return (a & 0xffffff) * (b & 0xffffff);
    case QPU_NOP: return 0;
    default: return each_byte(op, a, b);
    }
}

bool qpu_result_is_known(QpuOp op, uint32_t a)
{
    return op != QPU_FTOI || ((a & ~SIGN) != 0x4f000000 && (a & ~SIGN) != INFINITE - 1);
}

static uint32_t half_to_float(uint32_t half)
{
    uint32_t exponent = half >> 10 & 31;
    uint32_t widened = exponent == 0 ? 0 : exponent == 31 ? 255 : exponent + 127 - 15;
    return (half & 0x8000) << 16 | widened << 23 | (half & 0x3ff) << 13;
}

/* Rounds away from zero. */
static uint32_t float_to_half(uint32_t bits)
{
    if (exponent_of(bits) <= 127 - 15)
        return 0;
    uint32_t magnitude = ((bits & ~SIGN) - ((127 - 15) << 23) + 0x1fff) >> 13;
    return (bits & SIGN) >> 16 | (magnitude < 0x7c00 ? magnitude : 0x7c00);
}

uint32_t qpu_unpack_lane(QpuUnpack mode, uint32_t value, bool as_float)
{
    if (mode == QPU_UNPACK_NONE)
        return value;
    if (mode == QPU_UNPACK_8D_REPLICATED)
        return (value >> 24) * 0x01010101;
    if (mode <= QPU_UNPACK_16B) {
        uint32_t half = mode == QPU_UNPACK_16A ? value & 0xffff : value >> 16;
        return as_float ? half_to_float(half) : (uint32_t)(int16_t)half;
    }
    uint32_t byte = value >> 8 * (mode - QPU_UNPACK_8A) & 0xff;
    return as_float ? toward_zero(byte / 255.0) : byte;
}

uint32_t qpu_pack_mask(unsigned mode)
{
    static const uint32_t masks[] = {~0U, 0xffff, 0xffff0000, ~0U, 0xff, 0xff00, 0xff0000, 0xff000000};
    return masks[mode % QPU_PACK_SATURATE];
}

uint32_t qpu_pack_lane(unsigned mode, uint32_t value, bool is_float)
{
    unsigned place = mode % QPU_PACK_SATURATE;
    bool saturate = mode >= QPU_PACK_SATURATE;
    if (place == QPU_PACK_NONE)
        return value;
    if (place >= QPU_PACK_8888) {
        uint32_t byte = saturate ? (uint32_t)clamp((int32_t)value, 0, 255) : value & 0xff;
        return byte * 0x01010101 & qpu_pack_mask(mode);
    }
    if (is_float)
        value = float_to_half(value);
    else if (saturate)
        value = (uint32_t)clamp((int32_t)value, INT16_MIN, INT16_MAX);
    return (value & 0xffff) * 0x10001 & qpu_pack_mask(mode);
}

uint32_t qpu_pack_colour(unsigned mode, uint32_t value)
{
    uint32_t byte = value & SIGN                ? 0
                    : exponent_of(value) >= 127 ? 255
                                                : (uint32_t)(value_of(value) * 255 + 0.5);
    return qpu_pack_lane(mode, byte, false);
}

uint32_t qpu_saturating_add(uint32_t a, uint32_t b)
{
    int32_t sum;
    if (__builtin_add_overflow((int32_t)a, (int32_t)b, &sum))
        return a & SIGN ? SIGN : ~SIGN;
    return (uint32_t)sum;
}
