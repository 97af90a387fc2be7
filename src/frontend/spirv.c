/* SPIR-V to bitcode. The translator's messages name no cause, so we first check what the module asks for. */
#include "frontend/input.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <spirv/unified1/spirv.h>
#include <string.h>

enum { HEADER_WORDS = 5, NEWEST_VERSION = 0x00010400, MAX_ID = 0x3fffff };

#define OWN_INPUT "/proc/self/fd/0" /* the translator does not take "-" in this direction */

extern const char embedded_spirv_json[];

/* Images and generic pointers are refused later, by kernel, and only where they are really used. */
static const SpvCapability accepted[] = {
    SpvCapabilityAddresses,       SpvCapabilityLinkage,
    SpvCapabilityKernel,          SpvCapabilityVector16,
    SpvCapabilityFloat16Buffer,   SpvCapabilityFloat16,
    SpvCapabilityFloat64,         SpvCapabilityInt64,
    SpvCapabilityInt16,           SpvCapabilityInt8,
    SpvCapabilityImageBasic,      SpvCapabilityImageReadWrite,
    SpvCapabilityLiteralSampler,  SpvCapabilitySampled1D,
    SpvCapabilityImage1D,         SpvCapabilitySampledBuffer,
    SpvCapabilityImageBuffer,     SpvCapabilityGenericPointer,
    SpvCapabilityGroups,          SpvCapabilityDenormFlushToZero,
    SpvCapabilityRoundingModeRTZ,
};

bool is_spirv(Bytes bytes)
{
    uint32_t magic = 0;
    memcpy(&magic, bytes.data, bytes.size < sizeof magic ? bytes.size : sizeof magic);
    return magic == SpvMagicNumber || __builtin_bswap32(magic) == SpvMagicNumber;
}

static const char *capability_name(Arena *arena, uint32_t capability)
{
    const char *name = arena_printf(arena, "number %u", capability);
    cJSON *root = cJSON_Parse(embedded_spirv_json);
    const cJSON *group, *entry;
    cJSON_ArrayForEach (group, cJSON_GetObjectItem(cJSON_GetObjectItem(root, "spv"), "enum")) {
        if (strcmp(cJSON_GetStringValue(cJSON_GetObjectItem(group, "Name")), "Capability") != 0)
            continue;
        cJSON_ArrayForEach (entry, cJSON_GetObjectItem(group, "Values")) {
            if ((uint32_t)entry->valueint == capability)
                name = arena_printf(arena, "%s", entry->string);
        }
    }
    cJSON_Delete(root);
    return name;
}

static bool check_capability(const Input *input, uint32_t capability)
{
    for (size_t i = 0; i < COUNT_OF(accepted); i++)
        if (capability == accepted[i])
            return true;
    if (capability == SpvCapabilityShader || capability == SpvCapabilityMatrix)
        return input_error(input, "this SPIR-V module is a Vulkan or OpenGL shader, not an OpenCL kernel");
    return input_error(input, "this SPIR-V module needs the capability %s, which the device does not have",
                       capability_name(input->arena, capability));
}

static bool check_module(const Input *input, const uint32_t *words, size_t count)
{
    if (count < HEADER_WORDS || input->bytes.size % 4)
        return input_error(input, "the SPIR-V module is truncated");
    if (words[1] > NEWEST_VERSION)
        return input_error(input, "this is SPIR-V %u.%u; versions 1.0 to 1.4 are supported", words[1] >> 16,
                           words[1] >> 8 & 0xff);
    if (words[3] > MAX_ID)
        return input_error(input, "the SPIR-V module is malformed: its bound on ids is %u", words[3]);

    bool in_function = false, has_function = false;
    for (size_t at = HEADER_WORDS, length; at < count; at += length) {
        SpvOp op = words[at] & SpvOpCodeMask;
        length = words[at] >> SpvWordCountShift;
        if (length == 0 || length > count - at)
            return input_error(input, "the SPIR-V module is %s at word %zu",
                               length ? "truncated" : "malformed", at);
        if (op == SpvOpCapability && length == 2 && !check_capability(input, words[at + 1]))
            return false;
        has_function |= op == SpvOpFunction;
        in_function = op == SpvOpFunction || (in_function && op != SpvOpFunctionEnd);
    }
    return (has_function && !in_function) ||
           input_error(input, "the SPIR-V module is truncated: it ends before a function does");
}

bool spirv_translate(Input *input, Bytes *bitcode)
{
    size_t count = input->bytes.size / 4;
    uint32_t *words = arena_copy(input->arena, input->bytes.data, 4 * count);
    bool swapped = words[0] != SpvMagicNumber;
    for (size_t i = 0; swapped && i < count; i++)
        words[i] = __builtin_bswap32(words[i]);
    if (!check_module(input, words, count))
        return false;

    const char *const command[] = {VC4CC_LLVM_SPIRV, "-r", "--spirv-target-env=CL1.2", "-o", "-",
                                   OWN_INPUT,        NULL};
    Process process;
    int error = process_start(&process, command, words, 4 * count);
    if (error)
        return input_error(input, "SPIR-V needs the translator %s, which %s", command[0],
                           error == ENOENT ? "is not installed" : strerror(error));
    input_limit(input, &process);
    ProcessResult result = process_finish(&process, input->arena);
    *bitcode = (Bytes){result.out, result.out_bytes};
    if (result.status == 0 && result.out_bytes)
        return true;
    const char *reason =
        result.signal || !result.err_bytes ? "the translator cannot get through it" : result.err;
    return input_error(input, "the SPIR-V module is malformed: %.*s", (int)strcspn(reason, "\n"), reason);
}
