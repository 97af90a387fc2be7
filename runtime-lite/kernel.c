/* Kernels and their arguments. */
#include "objects.h"

#include <stdlib.h>
#include <string.h>

_Static_assert((int)VC4RT_ARG_UNUSED == (int)BLOB_ARG_UNUSED_OBJECT, "the two lists of kinds agree");

static Vc4rtStatus make(Vc4rtProgram *program, const BlobKernel *description, Vc4rtKernel **result)
{
    size_t array_bytes = description->arg_count * (sizeof(Vc4rtBuffer *) + sizeof(uint32_t) + sizeof(bool)) +
                         description->argument_words * sizeof(uint32_t);
    Vc4rtKernel *kernel = *result = calloc(1, sizeof *kernel + array_bytes);
    if (!kernel)
        return rt_out_of_memory();
    vc4rt_program_retain(program);
    kernel->program = program;
    kernel->description = description;
    pthread_mutex_init(&kernel->mutex, NULL);
    kernel->words = (uint32_t *)(kernel->buffers + description->arg_count);
    kernel->bytes = kernel->words + description->argument_words;
    kernel->is_set = (bool *)(kernel->bytes + description->arg_count);
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_kernel_create(Vc4rtProgram *program, const char *name, Vc4rtKernel **kernel)
{
    REQUIRE_GIVEN(program && name && kernel);
    *kernel = NULL;
    const BlobKernel *description = NULL;
    Vc4rtStatus status = rt_program_find_kernel(program, name, &description);
    return status ? status : make(program, description, kernel);
}

void vc4rt_kernel_release(Vc4rtKernel *kernel)
{
    if (!kernel)
        return;
    for (uint32_t i = 0; i < kernel->description->arg_count; i++)
        vc4rt_buffer_release(kernel->buffers[i]);
    vc4rt_program_release(kernel->program);
    pthread_mutex_destroy(&kernel->mutex);
    free(kernel);
}

const BlobKernel *rt_kernel_description(const Vc4rtKernel *kernel)
{
    return kernel->description;
}

void vc4rt_kernel_info(const Vc4rtKernel *kernel, Vc4rtKernelInfo *info)
{
    const Vc4rtProgram *program = kernel->program;
    vc4rt_program_kernel_info(program, (uint32_t)(kernel->description - program->description->kernels), info);
}

static Vc4rtStatus check_index(const Vc4rtKernel *kernel, uint32_t index)
{
    if (index >= kernel->description->arg_count)
        return rt_fail(VC4RT_NOT_FOUND, "kernel '%s' has no argument %u: it takes %u",
                       kernel->description->name, index, kernel->description->arg_count);
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_kernel_arg_info(const Vc4rtKernel *kernel, uint32_t index, Vc4rtArgInfo *info)
{
    REQUIRE_GIVEN(kernel && info);
    if (check_index(kernel, index))
        return VC4RT_NOT_FOUND;
    const BlobArg *arg = &kernel->description->args[index];
    *info = (Vc4rtArgInfo){arg->name,      arg->type,
                           arg->base_type, (Vc4rtArgKind)arg->kind,
                           arg->size,      (arg->flags & BLOB_ARG_WRITTEN) != 0};
    return VC4RT_OK;
}

/* The size of a built-in scalar or vector type, behind a pointer or not. 0 for any other type. */
static uint32_t builtin_size(const char *type)
{
    static const struct {
        char name[7];
        uint8_t size;
    } elements[] = {{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"half", 2},  {"int", 4},
                    {"uint", 4}, {"float", 4}, {"long", 8},  {"ulong", 8},  {"double", 8}};
    for (size_t i = 0; i < sizeof elements / sizeof *elements; i++) {
        size_t length = strlen(elements[i].name);
        if (strncmp(type, elements[i].name, length) == 0 &&
            !type[length + strspn(type + length, "123468* ")]) {
            uint32_t lanes = (uint32_t)strtoul(type + length, NULL, 10);
            return elements[i].size * (lanes == 3 ? 4 : lanes ? lanes : 1);
        }
    }
    return 0;
}

static bool has_type(const BlobArg *arg, const char *type)
{
    if (strcmp(type, arg->type) == 0 || strcmp(type, arg->base_type) == 0)
        return true;
    /* An enum is an int; one declared through a typedef has only that name. */
    bool may_be_enum = !builtin_size(arg->base_type) && strncmp(arg->base_type, "struct ", 7) != 0 &&
                       strncmp(arg->base_type, "union ", 6) != 0;
    return may_be_enum && (strcmp(type, "int") == 0 || strcmp(type, "uint") == 0);
}

static Vc4rtStatus check_buffer(const Vc4rtKernel *kernel, const BlobArg *arg, const Vc4rtBuffer *buffer)
{
    if (buffer->device != kernel->program->device)
        return rt_fail(VC4RT_BAD_VALUE, "a buffer of another device");
    /* The GPU would drop the address's low bits. Its widest access is a word. */
    uint32_t alignment = buffer->address % 4 == 0 ? 1
                         : arg->alignment         ? arg->alignment
                                                  : builtin_size(arg->base_type);
    if (alignment > 1 && buffer->address % alignment)
        return rt_fail(VC4RT_BAD_VALUE, "a view that starts in the middle of an element");
    return VC4RT_OK;
}

/* On failure, the error's text says what was given. */
static Vc4rtStatus check_value(const Vc4rtKernel *kernel, const BlobArg *arg, const Vc4rtValue *value)
{
    if (arg->kind == BLOB_ARG_UNUSED_OBJECT)
        return VC4RT_OK;
    bool wants_buffer = arg->kind == BLOB_ARG_GLOBAL || arg->kind == BLOB_ARG_CONSTANT;
    if (value->kind == VC4RT_ARG_GLOBAL || value->kind == VC4RT_ARG_CONSTANT) {
        if (!wants_buffer)
            return rt_fail(VC4RT_BAD_ARGUMENT_TYPE, "a buffer");
        return value->buffer ? check_buffer(kernel, arg, value->buffer) : VC4RT_OK;
    }
    if (value->kind == VC4RT_ARG_LOCAL) {
        if (arg->kind != BLOB_ARG_LOCAL)
            return rt_fail(VC4RT_BAD_ARGUMENT_TYPE, "local memory");
        return value->size ? VC4RT_OK : rt_fail(VC4RT_BAD_ARGUMENT_SIZE, "0 bytes");
    }
    if (arg->kind != BLOB_ARG_VALUE || (value->type && !has_type(arg, value->type)))
        return rt_fail(VC4RT_BAD_ARGUMENT_TYPE, "%s", value->type ? value->type : "a value");
    if (value->size != arg->size)
        return rt_fail(VC4RT_BAD_ARGUMENT_SIZE, "%zu bytes in place of %u", value->size, arg->size);
    if (!value->data && value->size > sizeof value->scalar)
        return rt_fail(VC4RT_BAD_VALUE, "a null pointer to its bytes");
    return VC4RT_OK;
}

static void store(Vc4rtKernel *kernel, uint32_t index, const Vc4rtValue *value)
{
    const BlobArg *arg = &kernel->description->args[index];
    Vc4rtBuffer *buffer = NULL;
    pthread_mutex_lock(&kernel->mutex);
    if (arg->kind == BLOB_ARG_VALUE) {
        memcpy(kernel->words + arg->word, value->data ? value->data : &value->scalar, arg->size);
    } else if (arg->kind == BLOB_ARG_LOCAL) {
        kernel->bytes[index] = value->size < UINT32_MAX ? (uint32_t)value->size : UINT32_MAX;
    } else if (arg->kind != BLOB_ARG_UNUSED_OBJECT) {
        buffer = value->buffer;
        kernel->words[arg->word] = buffer ? buffer->address : 0;
        kernel->bytes[index] = buffer ? buffer->size : 0;
    }
    if (buffer)
        vc4rt_buffer_retain(buffer);
    Vc4rtBuffer *replaced = kernel->buffers[index];
    kernel->buffers[index] = buffer;
    kernel->is_set[index] = true;
    pthread_mutex_unlock(&kernel->mutex);
    vc4rt_buffer_release(replaced);
}

Vc4rtStatus vc4rt_kernel_set_at(Vc4rtKernel *kernel, uint32_t index, Vc4rtValue value)
{
    REQUIRE_GIVEN(kernel);
    if (check_index(kernel, index))
        return VC4RT_NOT_FOUND;
    const BlobArg *arg = &kernel->description->args[index];
    Vc4rtStatus status = check_value(kernel, arg, &value);
    if (status)
        return rt_fail(status, "argument %u of kernel '%s' (%s%s %s) was given %s", index,
                       kernel->description->name, arg->kind == BLOB_ARG_LOCAL ? "__local " : "", arg->type,
                       arg->name, vc4rt_error());
    store(kernel, index, &value);
    return VC4RT_OK;
}

Vc4rtStatus vc4rt_kernel_set(Vc4rtKernel *kernel, const char *name, Vc4rtValue value)
{
    REQUIRE_GIVEN(kernel && name);
    const BlobKernel *description = kernel->description;
    uint32_t matches = 0, index = 0;
    for (uint32_t i = 0; i < description->arg_count; i++) {
        if (strcmp(description->args[i].name, name) == 0) {
            matches++;
            index = i;
        }
    }
    if (matches == 1)
        return vc4rt_kernel_set_at(kernel, index, value);
    /* SPIR modules may repeat a name. */
    if (matches)
        return rt_fail(VC4RT_NOT_FOUND, "kernel '%s' has %u arguments named '%s'; set them by index",
                       description->name, matches, name);
    rt_fail(VC4RT_NOT_FOUND, "kernel '%s' has no argument '%s'", description->name, name);
    for (uint32_t i = 0; i < description->arg_count; i++)
        rt_fail(VC4RT_NOT_FOUND, "%s%s %s", vc4rt_error(), i ? "," : "; it takes", description->args[i].name);
    return VC4RT_NOT_FOUND;
}
