/* Runs each test/passes/PASS/NAME.ir: a function, and comments that say what the pass must make of it.
 *
 *     ; before: PASS          runs first, to prepare the function
 *     ; rule: NAME VALUE      a field of the variant's rules; by default one vector along one dimension
 *     ; eval: WORDS -> WORDS  with these arguments, memory must be the same with and without the passes, and
 *                             must start with the words after the arrow, if there is one
 *     ; has: TEXT             the result holds this text; `lacks` is the opposite
 *     ; unchanged
 *
 * A line "--- expect" may follow the function, and then the whole result.
 */
#include "ir/cfg.h"
#include "ir/flow.h"
#include "ir/text.h"
#include "ir/validate.h"
#include "normalize/pipeline.h"
#include "test/check.h"
#include "test/ir/interpreter.h"

#include <glob.h>
#include <string.h>

static Arena arena;
static const char *path;

/* The rest of the next comment that starts with `key`, searching from `*at`. */
static char *next_directive(const char **at, const char *key)
{
    const char *start = strstr(*at, arena_printf(&arena, "\n; %s", key));
    if (!start)
        return NULL;
    start += strlen("\n; ") + strlen(key);
    *at = start + strcspn(start, "\n");
    return arena_printf(&arena, "%.*s", (int)(*at - start), start);
}

#define EACH_DIRECTIVE(rest, text, key) \
    for (const char *at = (text), *rest; (rest = next_directive(&at, key));)

static IrFunction *parse_valid(const char *text)
{
    const char *error = NULL;
    IrFunction *fn = ir_parse(&arena, path, text, &error);
    error = fn ? ir_validate(fn, IR_ALLOW_HIGH) : error;
    if (!CHECK(!error)) {
        fprintf(stderr, "    %s\n", error);
        return NULL;
    }
    ir_analyze_cfg(fn);
    return fn;
}

static const char *canonical(const IrFunction *fn)
{
    return ir_to_text(&arena, ir_clone_function(&arena, fn));
}

static void set_rule(VariantRules *rules, const char *rule)
{
    const struct {
        const char *name;
        uint32_t *field;
    } fields[] = {{"mapping ", &rules->mapping},
                  {"vectors ", &rules->vectors},
                  {"disjoint ", &rules->disjoint},
                  {"local_place ", &rules->local_place},
                  {"group ", &rules->group[0]}};
    bool known = false;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!strncmp(rule, fields[i].name, strlen(fields[i].name))) {
            *fields[i].field = (uint32_t)strtoul(rule + strlen(fields[i].name), NULL, 0);
            known = true;
        }
    }
    CHECK(known);
}

static void run_pass(IrFunction *fn, Lowering *lowering, const char *name)
{
    const PassRow *row;
    for (uint32_t i = 0; (row = pipeline_row(i)) && strcmp(row->name, name) != 0; i++)
        continue;
    if (!CHECK(row))
        return;
    row->run(fn, lowering);
    const char *fault = ir_validate(fn, IR_ALLOW_HIGH);
    if (!CHECK(!fault))
        fprintf(stderr, "    after %s: %s\n", name, fault);
}

static const char *read_words(const char *text, uint32_t *words, uint32_t *count)
{
    for (char *end; *count < MACHINE_ARGUMENTS; text = end, ++*count) {
        words[*count] = (uint32_t)strtoll(text, &end, 0);
        if (end == text)
            break;
    }
    return text;
}

static void check_eval(const IrFunction *before, const IrFunction *after, const char *eval)
{
    Machine original = {0};
    for (uint32_t i = 0; i < MACHINE_WORDS; i++)
        original.global[i] = original.local[i] = i * 0x9e3779b9U;
    uint32_t count = 0, wanted[MACHINE_ARGUMENTS], wanted_count = 0;
    const char *arrow = strstr(read_words(eval, original.arguments, &count), "->");
    if (arrow)
        read_words(arrow + 2, wanted, &wanted_count);
    Machine changed = original;
    const char *fault = interpret(before, &original);
    fault = fault ? fault : interpret(after, &changed);
    /* Local memory that nothing touches any longer has no contents. */
    if (!ir_collect_backward((IrFunction *)after, is_local_access).count)
        memcpy(changed.local, original.local, sizeof changed.local);
    if (!CHECK(!fault) || !CHECK(!memcmp(&original, &changed, sizeof changed)))
        fprintf(stderr, "    eval:%s: %s\n", eval, fault ? fault : "memory differs");
    for (uint32_t i = 0; i < wanted_count; i++)
        CHECK_EQ(changed.global[i], wanted[i]);
}

static void check_result(const char *text, const IrFunction *before, const IrFunction *after)
{
    const char *result = canonical(after);
    EACH_DIRECTIVE(wanted, text, "has: ")
    if (!CHECK(strstr(result, wanted)))
        fprintf(stderr, "    has: %s\n", wanted);
    EACH_DIRECTIVE(unwanted, text, "lacks: ")
    if (!CHECK(!strstr(result, unwanted)))
        fprintf(stderr, "    lacks: %s\n", unwanted);
    EACH_DIRECTIVE(rest, text, "unchanged")
    CHECK(!*rest && !strcmp(result, canonical(before)));
    EACH_DIRECTIVE(eval, text, "eval:")
    check_eval(before, after, eval);
}

static char *read_text(void)
{
    enum { MOST_BYTES = 1 << 16 };
    char *text = arena_alloc(&arena, MOST_BYTES);
    FILE *file = fopen(path, "r");
    if (CHECK(file)) {
        CHECK(fread(text, 1, MOST_BYTES - 1, file) > 0 && feof(file));
        fclose(file);
    }
    return text;
}

static void pass_does_what_the_file_says(void)
{
    static const char separator[] = "\n--- expect\n";
    static const BlobArg buffers[] = {{.kind = BLOB_ARG_GLOBAL}, {.kind = BLOB_ARG_GLOBAL, .word = 1}};
    static const BlobKernel kernel = {.args = buffers, .arg_count = COUNT_OF(buffers), .local_bytes = 1024};
    char *text = read_text(), *expected_text = strstr(text, separator);
    if (expected_text)
        *expected_text = '\0';
    IrFunction *before = parse_valid(text), *fn = before ? parse_valid(text) : NULL;
    if (!fn)
        return;
    Lowering lowering = {.kernel = &kernel,
                         .rules = {.vectors = 1, .dimensions = 1, .plain = 1, .group = {0, 1, 1}}};
    fn->vpm_rows = before->vpm_rows = lowering.rules.vpm_rows = VARIANT_VPM_ROWS;
    EACH_DIRECTIVE(rule, text, "rule: ")
    set_rule(&lowering.rules, rule);
    EACH_DIRECTIVE(earlier, text, "before: ")
    run_pass(fn, &lowering, earlier);
    const char *folder = path + strlen("test/passes/");
    run_pass(fn, &lowering, arena_printf(&arena, "%.*s", (int)strcspn(folder, "/"), folder));
    if (!check_state.case_failed)
        check_result(text, before, fn);
    IrFunction *expected = expected_text ? parse_valid(expected_text + strlen(separator)) : NULL;
    if (expected) {
        expected->vpm_rows = fn->vpm_rows;
        CHECK(!strcmp(canonical(expected), canonical(fn)));
    }
    if (check_state.case_failed)
        ir_print(stderr, fn);
}

int main(void)
{
    glob_t files;
    if (glob("test/passes/*/*.ir", 0, NULL, &files)) {
        fputs("no pass tests: run this from the top of the tree\n", stderr);
        return 1;
    }
    for (size_t i = 0; i < files.gl_pathc; i++) {
        path = files.gl_pathv[i];
        check_run(pass_does_what_the_file_says, path);
    }
    globfree(&files);
    arena_free(&arena);
    return check_summary();
}
