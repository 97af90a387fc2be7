/* Source, SPIR and SPIR-V are built through the kernel cache. A blob needs no building. */
#include "program.h"

#include "../build_options.h"
#include "reply.h"

#include <stdlib.h>
#include <string.h>

static void destroy_program(void *object)
{
    cl_program program = object;
    vc4rt_program_release(program->executable);
    free(program->input);
    free(program->options);
    free(program->log);
    pthread_mutex_destroy(&program->lock);
    object_drop(program->context);
}

static cl_program program_new(cl_context context, ProgramInput kind)
{
    cl_program program = object_new(OBJECT_PROGRAM, sizeof *program, destroy_program);
    if (program) {
        program->context = object_hold(context);
        program->input_kind = kind;
        program->status = CL_BUILD_NONE;
        pthread_mutex_init(&program->lock, NULL);
    }
    return program;
}

/* Takes over the text. */
static cl_program program_with_input(cl_context context, ProgramInput kind, Text *input, cl_int *status_out)
{
    cl_program program = input->failed ? NULL : program_new(context, kind);
    if (!program) {
        text_free(input);
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status_out);
    }
    program->input = input->bytes;
    program->input_size = input->size;
    return object_result(program, CL_SUCCESS, status_out);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    bool complete = count && strings;
    for (cl_uint i = 0; i < count && complete; i++)
        complete = strings[i] != NULL;
    if (!complete)
        return object_result(NULL, CL_INVALID_VALUE, status_out);

    Text source = {0};
    for (cl_uint i = 0; i < count; i++) {
        /* Many programs count the closing NUL in the length. */
        size_t length = lengths && lengths[i] ? strnlen(strings[i], lengths[i]) : strlen(strings[i]);
        text_append(&source, strings[i], length);
    }
    return program_with_input(context, INPUT_SOURCE, &source, status_out);
}

static bool starts_with(const void *bytes, size_t size, const char magic[4])
{
    return size >= 4 && !memcmp(bytes, magic, 4);
}

static bool is_bitcode(const void *bytes, size_t size)
{
    return starts_with(bytes, size, "BC\xc0\xde") || starts_with(bytes, size, "\xde\xc0\x17\x0b");
}

static bool is_spirv(const void *bytes, size_t size)
{
    return starts_with(bytes, size, "\x03\x02\x23\x07") || starts_with(bytes, size, "\x07\x23\x02\x03");
}

static cl_program program_with_module(cl_context context, ProgramInput kind, const void *bytes, size_t size,
                                      cl_int *status_out)
{
    Text module = {0};
    text_append(&module, bytes, size);
    return program_with_input(context, kind, &module, status_out);
}

cl_program clCreateProgramWithIL(cl_context context, const void *il, size_t size, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (!il || !is_spirv(il, size))
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    return program_with_module(context, INPUT_IL, il, size, status_out);
}

static cl_program program_with_binary(cl_context context, const void *binary, size_t size, cl_int *status)
{
    if (!binary || !size)
        return object_result(NULL, CL_INVALID_VALUE, status);
    if (is_bitcode(binary, size) || is_spirv(binary, size))
        return program_with_module(context, INPUT_SPIR, binary, size, status);
    cl_program program = program_new(context, INPUT_BLOB);
    if (!program)
        return object_result(NULL, CL_OUT_OF_HOST_MEMORY, status);
    Vc4rtStatus loaded = vc4rt_program_from_memory(context->runtime, binary, size, &program->executable);
    return object_result(program, context_status(context, loaded), status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint device_count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *binary_statuses, cl_int *status_out)
{
    if (!object_is(context, OBJECT_CONTEXT))
        return object_result(NULL, CL_INVALID_CONTEXT, status_out);
    if (!device_count || !devices || !sizes || !binaries)
        return object_result(NULL, CL_INVALID_VALUE, status_out);
    cl_int status = device_check_list(device_count, devices);
    if (status)
        return object_result(NULL, status, status_out);
    cl_program program = program_with_binary(context, binaries[0], sizes[0], &status);
    for (cl_uint i = 0; binary_statuses && i < device_count; i++)
        binary_statuses[i] = status;
    return object_result(program, status, status_out);
}

cl_int clRetainProgram(cl_program program)
{
    return object_retain(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM);
}

cl_int clReleaseProgram(cl_program program)
{
    return object_release(program, OBJECT_PROGRAM, CL_INVALID_PROGRAM);
}

/* A blob is ready even before clBuildProgram. */
static bool is_executable(cl_program program)
{
    return program->executable && (program->status == CL_BUILD_SUCCESS || program->status == CL_BUILD_NONE);
}

const BlobProgram *program_pin(cl_program program)
{
    pthread_mutex_lock(&program->lock);
    program->pins++;
    const BlobProgram *description =
        is_executable(program) ? rt_program_description(program->executable) : NULL;
    pthread_mutex_unlock(&program->lock);
    return description;
}

void program_unpin(cl_program program)
{
    pthread_mutex_lock(&program->lock);
    program->pins--;
    pthread_mutex_unlock(&program->lock);
}

static Vc4rtStatus check_options(const char *options, char **log)
{
    BuildOptions parsed = {0};
    Text messages = {0};
    Vc4rtStatus status = build_options_parse(&parsed, options, &messages);
    build_options_free(&parsed);
    *log = messages.bytes;
    return status;
}

/* Runs outside the lock, so that other threads can see CL_BUILD_IN_PROGRESS. */
static cl_int build(cl_program program, const char *options)
{
    Vc4rtProgram *executable = NULL;
    char *log = NULL, *kept_options = strdup(options);
    Vc4rtStatus status = program->input
                             ? vc4rt_program_from_source(program->context->runtime, program->input,
                                                         program->input_size, options, &executable, &log)
                             : check_options(options, &log);
    pthread_mutex_lock(&program->lock);
    if (program->input) {
        vc4rt_program_release(program->executable);
        program->executable = executable;
    }
    free(program->options);
    free(program->log);
    program->options = kept_options;
    program->log = log;
    program->status = status == VC4RT_OK ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    pthread_mutex_unlock(&program->lock);

    switch (status) {
    case VC4RT_OK: return CL_SUCCESS;
    case VC4RT_BAD_OPTIONS: return CL_INVALID_BUILD_OPTIONS;
    case VC4RT_NO_HOST_MEMORY: return CL_OUT_OF_HOST_MEMORY;
    default: return CL_BUILD_PROGRAM_FAILURE;
    }
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *), void *user_data)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (!devices != !device_count || (!notify && user_data))
        return CL_INVALID_VALUE;
    if (device_check_list(device_count, devices))
        return CL_INVALID_DEVICE;

    pthread_mutex_lock(&program->lock);
    bool in_use = program->pins || program->status == CL_BUILD_IN_PROGRESS;
    if (!in_use)
        program->status = CL_BUILD_IN_PROGRESS;
    pthread_mutex_unlock(&program->lock);
    if (in_use)
        return CL_INVALID_OPERATION;

    cl_int status = build(program, options ? options : "");
    if (notify)
        notify(program, user_data);
    return status;
}

/* With no linker there is no use for compiled objects. */
cl_int clCompileProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
                        const char *options, cl_uint header_count, const cl_program *headers,
                        const char **header_names, void(CL_CALLBACK *notify)(cl_program, void *),
                        void *user_data)
{
    (void)device_count, (void)devices, (void)options, (void)header_count, (void)headers, (void)header_names;
    (void)notify, (void)user_data;
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    return program->input ? CL_COMPILER_NOT_AVAILABLE : CL_INVALID_OPERATION;
}

/* An unbuilt SPIR module is its own binary. */
static const void *binary_of(cl_program program, size_t *size)
{
    if (program->executable)
        return rt_program_bytes(program->executable, size);
    *size = program->input_kind == INPUT_SPIR ? program->input_size : 0;
    return program->input;
}

/* The value is an array of pointers to the caller's memory, one for each device. */
static cl_int reply_binaries(const Reply *reply, const void *binary, size_t size)
{
    unsigned char *target = NULL;
    if (reply->value && reply->capacity >= sizeof target)
        memcpy(&target, reply->value, sizeof target);
    if (target && size)
        memcpy(target, binary, size);
    return reply_pointer(reply, target);
}

/* Kernels that were left without code are not listed; the build log names them. */
static cl_int reply_kernels(const Reply *reply, cl_program program, cl_program_info name)
{
    if (!is_executable(program))
        return CL_INVALID_PROGRAM_EXECUTABLE;
    const BlobProgram *description = rt_program_description(program->executable);
    Text names = {0};
    size_t count = 0;
    for (uint32_t i = 0; i < description->kernel_count; i++)
        if (!description->kernels[i].failure)
            text_printf(&names, "%s%s", count++ ? ";" : "", description->kernels[i].name);
    cl_int status = names.failed                     ? CL_OUT_OF_HOST_MEMORY
                    : name == CL_PROGRAM_NUM_KERNELS ? reply_size(reply, count)
                                                     : reply_string(reply, names.bytes);
    text_free(&names);
    return status;
}

static cl_int program_info(const Reply *reply, cl_program program, cl_program_info name)
{
    size_t binary_size;
    const void *binary = binary_of(program, &binary_size);
    switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return reply_uint(reply, program->object.references);
    case CL_PROGRAM_CONTEXT: return reply_pointer(reply, program->context);
    case CL_PROGRAM_NUM_DEVICES: return reply_uint(reply, 1);
    case CL_PROGRAM_DEVICES: return reply_pointer(reply, &the_device);
    case CL_PROGRAM_SOURCE:
        return reply_string(reply, program->input_kind == INPUT_SOURCE ? program->input : "");
    case CL_PROGRAM_IL_KHR:
        return reply_bytes(reply, program->input, program->input_kind == INPUT_IL ? program->input_size : 0);
    case CL_PROGRAM_BINARY_SIZES: return reply_size(reply, binary_size);
    case CL_PROGRAM_BINARIES: return reply_binaries(reply, binary, binary_size);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES: return reply_kernels(reply, program, name);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramInfo(cl_program program, cl_program_info name, size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    pthread_mutex_lock(&program->lock);
    cl_int status = program_info(&(Reply){capacity, value, size}, program, name);
    pthread_mutex_unlock(&program->lock);
    return status;
}

static cl_int build_info(const Reply *reply, cl_program program, cl_program_build_info name)
{
    switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return reply_uint(reply, (cl_uint)program->status);
    case CL_PROGRAM_BUILD_OPTIONS: return reply_string(reply, program->options);
    case CL_PROGRAM_BUILD_LOG: return reply_string(reply, program->log);
    case CL_PROGRAM_BINARY_TYPE:
        return reply_uint(reply, program->executable                 ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
                                 : program->input_kind == INPUT_SPIR ? CL_PROGRAM_BINARY_TYPE_INTERMEDIATE
                                                                     : CL_PROGRAM_BINARY_TYPE_NONE);
    default: return CL_INVALID_VALUE;
    }
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *size)
{
    if (!object_is(program, OBJECT_PROGRAM))
        return CL_INVALID_PROGRAM;
    if (device != &the_device)
        return CL_INVALID_DEVICE;
    pthread_mutex_lock(&program->lock);
    cl_int status = build_info(&(Reply){capacity, value, size}, program, name);
    pthread_mutex_unlock(&program->lock);
    return status;
}
