#include "frontend/input.h"

#include <errno.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Far above what any sound input of the size needs, even on a Pi. */
enum { BASE_SECONDS = 30, BYTES_PER_SECOND = 20000, BASE_MEMORY = 1 << 30, MEMORY_PER_BYTE = 150 };

#ifdef __SANITIZE_ADDRESS__
#define CAN_LIMIT_MEMORY false /* the sanitizer reserves terabytes */
#elif defined __has_feature
#define CAN_LIMIT_MEMORY (!__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer))
#else
#define CAN_LIMIT_MEMORY true
#endif

bool input_error(const Input *input, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnose_va(input->diagnostics, DIAGNOSTIC_ERROR, (SourcePlace){.file = input->name}, format, arguments);
    va_end(arguments);
    return false;
}

void input_limit_memory(const Input *input, const Process *process, uint64_t bytes)
{
    process_limit(process, (unsigned)(BASE_SECONDS + input->bytes.size / BYTES_PER_SECOND),
                  CAN_LIMIT_MEMORY ? bytes : 0);
}

void input_limit(const Input *input, const Process *process)
{
    input_limit_memory(input, process, BASE_MEMORY + (uint64_t)MEMORY_PER_BYTE * input->bytes.size);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool read_stream(Input *input, FILE *file)
{
    /* Pages that the read does not reach are never touched. */
    char *buffer = malloc(FRONTEND_MAX_INPUT_BYTES + 1);
    size_t size = buffer ? fread(buffer, 1, FRONTEND_MAX_INPUT_BYTES + 1, file) : 0;
    bool ok = true;
    if (!buffer || ferror(file)) {
        ok = input_error(input, "cannot read it: %s", strerror(errno));
    } else if (size > FRONTEND_MAX_INPUT_BYTES) {
        ok = input_error(input, "the input is larger than the limit of %d MiB",
                         FRONTEND_MAX_INPUT_BYTES >> 20);
    } else {
        char *copy = arena_alloc(input->arena, size + 1);
        input->bytes = (Bytes){memcpy(copy, buffer, size), size};
    }
    free(buffer);
    return ok;
}

static bool read_input(Input *input)
{
    const FrontendOptions *options = input->options;
    if (strcmp(options->input, "-") == 0) {
        input->name = options->stdin_name ? options->stdin_name : "<stdin>";
        return read_stream(input, stdin);
    }

    input->name = options->input;
    FILE *file = fopen(input->name, "rb");
    if (!file)
        return input_error(input, "cannot open it: %s", strerror(errno));
    struct stat status;
    input->can_reread = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode);
    VEC_PUSH(input->arena, input->dependencies, input->name);
    bool ok = read_stream(input, file);
    fclose(file);
    return ok;
}

/* After its comments, LLVM's text starts with something that C cannot. */
static bool is_llvm_text(const char *text)
{
    static const char *const openings[] = {
        "source_filename = ", "target datalayout", "target triple", "define ", "declare ", "@", "!"};
    for (text += strspn(text, " \t\r\n"); *text == ';'; text += strspn(text, " \t\r\n"))
        text += strcspn(text, "\n");
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (starts_with(text, openings[i]))
            return true;
    return text[0] == '%' && text[1] != ':';
}

static InputKind recognise(Bytes bytes)
{
    if (starts_with(bytes.data, "BC\xc0\xde") || starts_with(bytes.data, "\xde\xc0\x17\x0b"))
        return INPUT_BITCODE;
    if (is_spirv(bytes))
        return INPUT_SPIRV;
    return is_llvm_text(bytes.data) ? INPUT_LLVM_TEXT : INPUT_SOURCE;
}

/* Runs in a child, and writes the module again if it is sound. */
static int rewrite_module(void *data)
{
    const Input *input = data;
    char *message = NULL;
    LLVMModuleRef module;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(input->bytes.data, input->bytes.size, input->name, true);
    if (LLVMParseIRInContext(new_context(NULL), buffer, &module, &message) ||
        LLVMVerifyModule(module, LLVMReturnStatusAction, &message)) {
        fputs(message, stderr);
        return 1;
    }
    return LLVMWriteBitcodeToFD(module, STDOUT_FILENO, false, false);
}

static bool start_reader(Input *input)
{
    int error = process_start_copy(&input->process, rewrite_module, input);
    if (error)
        return input_error(input, "cannot start a process to read it: %s", strerror(error));
    input_limit(input, &input->process);
    return true;
}

bool input_start(Input *input)
{
    if (!read_input(input))
        return false;
    if (starts_with(input->bytes.data, BYTE_ORDER_MARK)) {
        input->bytes.data += strlen(BYTE_ORDER_MARK);
        input->bytes.size -= strlen(BYTE_ORDER_MARK);
    }

    input->kind = recognise(input->bytes);
    if (input->kind == INPUT_SPIRV && !spirv_translate(input, &input->bytes))
        return false;
    return input->kind == INPUT_SOURCE ? clang_start(input) : start_reader(input);
}

static bool report_unreadable(const Input *input, ProcessResult result)
{
    const char *own_prefix = arena_printf(input->arena, "%s:", input->name);
    if (input->kind == INPUT_LLVM_TEXT && starts_with(result.err, own_prefix))
        diagnostics_relay(input->diagnostics, result.err); /* it has a line and an excerpt */

    const char *reason = strstr(result.err, "error: ");
    reason = reason ? reason + strlen("error: ") : result.err;
    if (result.signal && !starts_with(reason, "LLVM ERROR"))
        reason = "LLVM's reader cannot get through it";
    return input_error(input, "the module is %s: %.*s",
                       input->kind == INPUT_BITCODE ? "truncated or malformed" : "malformed",
                       (int)strcspn(reason, "\n"), reason);
}

bool input_finish(Input *input, Bytes *bitcode)
{
    if (input->kind == INPUT_SOURCE)
        return clang_finish(input, bitcode);
    ProcessResult result = process_finish(&input->process, input->arena);
    *bitcode = (Bytes){result.out, result.out_bytes};
    return result.status == 0 || report_unreadable(input, result);
}
