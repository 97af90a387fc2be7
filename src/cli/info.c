/* vc4cc info and vc4cc disasm: what a blob holds. */
#include "cli/commands.h"
#include "cli/launch.h"
#include "cli/listing.h"
#include "cli/program.h"

#include <cjson/cJSON.h>

enum { KERNEL, JSON };

static const Option info_options[] = {
    {KERNEL, "--kernel", OPTION_VALUE, "NAME", "only this kernel"},
    {JSON, "--json", OPTION_FLAG, NULL, "print JSON"},
    {0},
};

static const Option disasm_options[] = {
    {KERNEL, "--kernel", OPTION_VALUE, "NAME", "only this kernel"},
    {0},
};

static const Command info = {
    "vc4cc info",
    "[OPTION]... FILE",
    "Lists each kernel's arguments, what it needs, and what limits its speed, with the source lines.\n"
    "FILE is a blob, or anything that vc4cc compiles.",
    info_options,
    build_options,
};

static const Command disasm = {
    "vc4cc disasm",
    "[OPTION]... FILE",
    "Prints each kernel's QPU code among its source lines. FILE is a blob, or anything that vc4cc compiles.",
    disasm_options,
    build_options,
};

static const char *const argument_kinds[] = {
    [BLOB_ARG_VALUE] = "value", [BLOB_ARG_GLOBAL] = "global",        [BLOB_ARG_CONSTANT] = "constant",
    [BLOB_ARG_LOCAL] = "local", [BLOB_ARG_UNUSED_OBJECT] = "unused",
};

static void print_amount(const char *format, uint32_t amount)
{
    if (amount)
        printf(format, amount);
}

static void print_variant_heading(const Listing *listing, const BlobKernel *kernel, uint32_t index)
{
    const BlobVariant *variant = &kernel->variants[index];
    printf("variant %u: %u instructions; %s\n", index + 1, variant->code_count,
           variant_text(listing->arena, &variant->rules));
}

static void print_argument(const BlobArg *arg)
{
    bool is_pointer = arg->kind != BLOB_ARG_VALUE && arg->kind != BLOB_ARG_UNUSED_OBJECT;
    printf("    %s%s%s%s %s", is_pointer ? argument_kinds[arg->kind] : "", is_pointer ? " " : "",
           arg->kind == BLOB_ARG_GLOBAL && arg->flags & BLOB_ARG_CONST ? "const " : "", arg->type, arg->name);
    print_amount("  (%u bytes)", arg->kind == BLOB_ARG_VALUE ? arg->size : 0);
    puts(arg->flags & BLOB_ARG_WRITTEN ? "  (written)" : "");
}

static void print_kernel(const Listing *listing, const BlobKernel *kernel)
{
    printf("kernel %s\n", kernel->name);
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        print_argument(&kernel->args[i]);
    const uint32_t *group = kernel->required_group;
    if (group[0])
        printf("  work-group size: %ux%ux%u\n", group[0], group[1], group[2]);
    print_amount("  local memory: %u bytes\n", kernel->local_bytes);
    print_amount("  constants: %u bytes\n", kernel->constant_bytes);
    if (kernel->failure)
        printf("  not compiled: %s\n", kernel->failure);
    for (uint32_t i = 0; i < kernel->variant_count; i++) {
        const BlobVariant *variant = &kernel->variants[i];
        fputs("  ", stdout);
        print_variant_heading(listing, kernel, i);
        print_amount("    private memory: %u bytes of RAM for each work-item\n",
                     variant->rules.private_bytes);
        print_amount("    spills: %u bytes of RAM for each QPU\n", variant->rules.spill_bytes);
        for (const BlobRemark *remark = variant->remarks; remark < variant->remarks + variant->remark_count;
             remark++)
            printf("    %s: %s\n", listing_place(listing, remark->file, remark->line), remark->text);
    }
}

static void print_code(const Listing *listing, const BlobKernel *kernel)
{
    if (kernel->failure)
        printf("# kernel %s is not compiled: %s\n", kernel->name, kernel->failure);
    for (uint32_t i = 0; i < kernel->variant_count; i++) {
        printf("%s# kernel %s, ", i ? "\n" : "", kernel->name);
        print_variant_heading(listing, kernel, i);
        listing_print_code(listing, &kernel->variants[i], NULL, NULL);
    }
}

static cJSON *append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

static void describe_argument(cJSON *json, const BlobArg *arg)
{
    cJSON_AddStringToObject(json, "name", arg->name);
    cJSON_AddStringToObject(json, "type", arg->type);
    cJSON_AddStringToObject(json, "base_type", arg->base_type);
    cJSON_AddStringToObject(json, "kind", argument_kinds[arg->kind]);
    if (arg->kind == BLOB_ARG_VALUE)
        cJSON_AddNumberToObject(json, "size", arg->size);
    cJSON_AddBoolToObject(json, "written", (arg->flags & BLOB_ARG_WRITTEN) != 0);
}

static void describe_variant(cJSON *json, const BlobProgram *program, const BlobVariant *variant)
{
    cJSON_AddNumberToObject(json, "instructions", variant->code_count);
    cJSON_AddNumberToObject(json, "vectors", variant->rules.vectors);
    cJSON_AddBoolToObject(json, "needs_disjoint_buffers", variant->rules.disjoint != 0);
    cJSON_AddNumberToObject(json, "private_bytes", variant->rules.private_bytes);
    cJSON_AddNumberToObject(json, "spill_bytes", variant->rules.spill_bytes);
    cJSON *remarks = cJSON_AddArrayToObject(json, "remarks");
    for (const BlobRemark *remark = variant->remarks; remark < variant->remarks + variant->remark_count;
         remark++) {
        cJSON *entry = append_object(remarks);
        cJSON_AddStringToObject(entry, "file",
                                remark->file < program->file_count ? program->files[remark->file] : "");
        cJSON_AddNumberToObject(entry, "line", remark->line);
        cJSON_AddStringToObject(entry, "text", remark->text);
    }
}

static void describe_kernel(cJSON *json, const BlobProgram *program, const BlobKernel *kernel)
{
    cJSON_AddStringToObject(json, "name", kernel->name);
    if (kernel->failure)
        cJSON_AddStringToObject(json, "failure", kernel->failure);
    cJSON *arguments = cJSON_AddArrayToObject(json, "arguments");
    for (uint32_t i = 0; i < kernel->arg_count; i++)
        describe_argument(append_object(arguments), &kernel->args[i]);
    if (kernel->required_group[0])
        cJSON_AddItemToObject(json, "required_group",
                              cJSON_CreateIntArray((const int *)kernel->required_group, 3));
    cJSON_AddNumberToObject(json, "local_bytes", kernel->local_bytes);
    cJSON_AddNumberToObject(json, "constant_bytes", kernel->constant_bytes);
    cJSON_AddBoolToObject(json, "uses_printf", kernel->uses_printf != 0);
    cJSON *variants = cJSON_AddArrayToObject(json, "variants");
    for (uint32_t i = 0; i < kernel->variant_count; i++)
        describe_variant(append_object(variants), program, &kernel->variants[i]);
}

static const char *print_json(const BlobProgram *program)
{
    cJSON *root = cJSON_CreateObject(), *kernels = cJSON_AddArrayToObject(root, "kernels");
    for (uint32_t i = 0; i < program->kernel_count; i++)
        describe_kernel(append_object(kernels), program, &program->kernels[i]);
    char *text = cJSON_Print(root);
    const char *problem = text ? NULL : "out of memory";
    if (text)
        puts(text);
    cJSON_free(text);
    cJSON_Delete(root);
    return problem;
}

typedef struct {
    Build build;
    const char *kernel;
    bool json;
    void (*print)(const Listing *listing, const BlobKernel *kernel);
} Request;

static const char *show(Arena *arena, const Request *request, BlobProgram program)
{
    if (request->kernel) {
        const BlobKernel *kernel = NULL;
        const char *problem = find_kernel(arena, &program, request->kernel, &kernel);
        if (problem)
            return problem;
        program.kernels = kernel;
        program.kernel_count = 1;
    }
    if (request->json)
        return print_json(&program);
    Listing listing = listing_open(arena, &program, request->build.input);
    for (uint32_t i = 0; i < program.kernel_count; i++) {
        fputs(i ? "\n" : "", stdout);
        request->print(&listing, &program.kernels[i]);
    }
    return NULL;
}

static int inspect(const Command *command, Request request, int argc, char **argv)
{
    Arena arena = {0};
    Words words = build_command_line(&arena, command, argc, argv);
    VEC_EACH (word, words)
        if (word->option && word->option->id == KERNEL)
            request.kernel = word->value;
        else if (word->option && word->option->id == JSON)
            request.json = true;
        else
            usage_check(command, build_take(&arena, &request.build, word));
    usage_check(command, request.build.input ? NULL : "no input file");

    Program program;
    int status = load_program(&arena, &request.build, &program)
                     ? report_problem(show(&arena, &request, *program.description))
                     : STATUS_BAD_INPUT;
    free_program(&program);
    arena_free(&arena);
    return status;
}

int info_command(int argc, char **argv)
{
    return inspect(&info, (Request){.print = print_kernel}, argc, argv);
}

int disasm_command(int argc, char **argv)
{
    return inspect(&disasm, (Request){.print = print_code}, argc, argv);
}
