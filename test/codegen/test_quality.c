/* What the back end should make of small programs: how long their loops are, and which instructions they use.
 */
#include "codegen/phases.h"
#include "ir/cfg.h"
#include "ir/shape.h"
#include "ir/text.h"
#include "qpu/assembly.h"
#include "test/check.h"
#include "test/codegen/programs.h"

#include <string.h>

static Arena arena;

typedef struct {
    IrFunction *fn;
    CodegenResult result;
} Compiled;

/* `body` runs in a counted loop. It can use the uniform %a and %b and the varying %v, and ends by storing. */
static Compiled compile_loop(const char *phis, const char *body, const char *stored, CodegenOptions options)
{
    const char *error = NULL,
               *text = arena_printf(
                   &arena,
                   "func @test staging_rows=1 vpm_rows=5 {\nentry:\n %%a = input.argument.0\n %%b = "
                   "input.argument.1\n"
                   " %%count = input.argument.2\n %%lane = lane\n %%v = add %%lane, %%a\n jump loop\n"
                   "loop from entry, loop:\n %%i = phi %%count, %%next\n%s%s %%next = add %%i, -1\n %%end = "
                   "eq %%next, 0\n"
                   " branch %%end, done, loop\ndone:\n vpm_write 0x1a00, %s\n return\n}\n",
                   phis, body, stored);
    IrFunction *fn = ir_parse(&arena, "test", text, &error);
    if (!fn) {
        fprintf(stderr, "%s in\n%s", error, text);
        exit(1);
    }
    ir_analyze_cfg(fn);
    ir_find_shapes(fn);
    options.validate = true;
    return (Compiled){fn, codegen(fn, &options)};
}

static Compiled compile_step(const char *body)
{
    return compile_loop(" %x = phi %v, %y\n", body, "%y", (CodegenOptions){0});
}

/* In the kernel's own code, which the routines follow. */
static uint32_t count_of(Compiled compiled, const char *part)
{
    uint32_t count = 0, end = compiled.result.resume_offset / QPU_INSTRUCTION_BYTES;
    for (uint32_t i = 0; i < end; i++)
        count += strstr(qpu_disassemble(compiled.result.code[i], 0).text, part) != NULL;
    return count;
}

static Compiled compile_chains(int chains, int steps)
{
    const char *phis = "", *body = "", *stored = "";
    for (int c = 0; c < chains; c++) {
        phis = arena_printf(&arena, "%s %%s%d_0 = phi %%v, %%s%d_%d\n", phis, c, c, steps);
        stored = arena_printf(&arena, "%s%s%%s%d_%d", stored, c ? ", " : "", c, steps);
    }
    for (int k = 0; k < steps; k++)
        for (int c = 0; c < chains; c++)
            body = arena_printf(&arena, "%s %%p%d_%d = fmul %%s%d_%d, %%a\n %%s%d_%d = fadd %%p%d_%d, %%b\n",
                                body, c, k, c, k, c, k + 1, c, k);
    return compile_loop(phis, body, stored, (CodegenOptions){0});
}

/* A loop adds one instruction to start the chains, and its branch; the counter takes the first idle ALU. */
static void independent_chains_fill_both_alus(void)
{
    CHECK(compile_chains(4, 8).result.largest_hot_loop <= 32 + 3);
    CHECK(compile_chains(2, 16).result.largest_hot_loop <= 32 + 3);
}

static void a_short_loop_fills_its_delay_slots(void)
{
    Compiled compiled = compile_step(" %t = xor %x, %a\n %u = ror %t, 3\n %y = add %u, %b\n");
    CHECK(compiled.result.largest_hot_loop <= 5);
}

static void a_select_is_a_conditional_operation(void)
{
    Compiled compiled = compile_step(" %c = ult %x, %b\n %t = add %x, %a\n %y = select %c, %t, %x\n");
    CHECK_EQ(count_of(compiled, "add.ifc "), 1);
}

static void a_conjunction_stays_in_the_flags(void)
{
    Compiled compiled = compile_step(
        " %c = ult %x, %b\n %d = slt %a, %x\n %e = band %c, %d\n %t = shl %x, 4\n %y = select %e, %t, %x\n");
    CHECK(count_of(compiled, ".ifc.setf"));
    CHECK_EQ(count_of(compiled, "shl.ifc "), 1);
}

static void bytes_are_unpacked_on_the_way(void)
{
    Compiled compiled = compile_step(" %t = shr %x, 16\n %u = and %t, 255\n %y = add %u, %v\n");
    CHECK_EQ(count_of(compiled, ".8c"), 1);
    CHECK_EQ(count_of(compiled, "shr"), 0);
}

static void constants_leave_the_loop(void)
{
    Compiled small = compile_step(" %t = xor %x, 5\n %u = add %t, 6\n %y = and %u, 7\n");
    Compiled large = compile_step(" %t = xor %x, 5000\n %u = add %t, 6000\n %y = and %u, 7000\n");
    CHECK(large.result.largest_hot_loop <= small.result.largest_hot_loop);
}

/* A loop that keeps `count` values, each made from `seed`. */
static Compiled compile_crowd(int count, const char *seed)
{
    const char *phis = "", *body = " %sum0 = add %a, %b\n";
    for (int i = 0; i < count; i++) {
        phis = arena_printf(&arena, "%s %%x%d = phi %s, %%y%d\n", phis, i, seed, i);
        body = arena_printf(&arena, "%s %%y%d = ror %%x%d, %d\n %%sum%d = add %%sum%d, %%y%d\n", body, i, i,
                            i + 1, i + 1, i, i);
    }
    return compile_loop(phis, body, arena_printf(&arena, "%%sum%d", count),
                        (CodegenOptions){.registers = 16});
}

static bool remarks_on(Compiled compiled, const char *place)
{
    VEC_EACH (remark, compiled.fn->remarks)
        if (strstr(remark->text, place))
            return true;
    return false;
}

static void spills_take_the_cheapest_place(void)
{
    Compiled uniform = compile_crowd(20, "%a"), few = compile_crowd(13, "%v"), many = compile_crowd(30, "%v");
    CHECK_EQ(uniform.result.spilled_values, 0);
    CHECK(count_of(uniform, "r5rep"));
    CHECK(remarks_on(few, "VPM") && !remarks_on(few, "RAM") && !few.result.spill_bytes);
    CHECK(remarks_on(many, "RAM") && many.result.spill_bytes);
    CHECK_EQ(many.result.inputs[0], VARIANT_INPUT(INPUT_SPILL_AREA, 0));
}

/* Sends each result in turn to the wrong register, and counts how often the checker notices. */
static void damage_results(void *context, const char *phase, const MachineFunction *fn)
{
    uint32_t *counts = context;
    if (strcmp(phase, "schedule") != 0)
        return;
    EACH_BLOCK (block, fn)
        VEC_EACH (made, block->code) {
            uint8_t right = made->instr.add.waddr;
            if (!made->add || !made->add->dst || made->add->port)
                continue;
            made->instr.add.waddr = QPU_FILE_REGISTERS - 2;
            counts[check_allocation(fn) != NULL]++;
            made->instr.add.waddr = right;
        }
}

static void the_checker_sees_wrong_registers(void)
{
    uint32_t counts[2] = {0};
    codegen(random_program(&arena, 7, (ProgramShape){60, 12, 16}),
            &(CodegenOptions){.after = damage_results, .context = counts});
    CHECK(counts[true] > 50);
    CHECK_EQ(counts[false], 0);
}

static void the_same_program_gives_the_same_code(void)
{
    CodegenResult results[2];
    for (int i = 0; i < 2; i++)
        results[i] = codegen(random_program(&arena, 3, (ProgramShape){200, 70, 16}), &(CodegenOptions){0});
    if (CHECK_EQ(results[0].code_count, results[1].code_count))
        CHECK(!memcmp(results[0].code, results[1].code, results[0].code_count * sizeof(uint64_t)));
}

static void lines_cover_the_code_and_routines_have_none(void)
{
    Compiled compiled = compile_step(" %t = ror %x, %a at 0:11\n %y = clz %t at 0:12\n");
    const CodegenResult *result = &compiled.result;
    uint32_t line_of_clz = 0;
    CHECK_EQ(result->lines[0].instruction, 0);
    for (uint32_t i = 0, entry = 0; i < result->code_count; i++) {
        entry += entry + 1 < result->line_count && result->lines[entry + 1].instruction == i;
        if (!line_of_clz && strstr(qpu_disassemble(result->code[i], 0).text, "clz"))
            line_of_clz = result->lines[entry].line;
        if (i >= result->resume_offset / QPU_INSTRUCTION_BYTES)
            CHECK_EQ(result->lines[entry].line, 0);
    }
    CHECK_EQ(line_of_clz, 12);
}

int main(void)
{
    RUN(independent_chains_fill_both_alus);
    RUN(a_short_loop_fills_its_delay_slots);
    RUN(a_select_is_a_conditional_operation);
    RUN(a_conjunction_stays_in_the_flags);
    RUN(bytes_are_unpacked_on_the_way);
    RUN(constants_leave_the_loop);
    RUN(spills_take_the_cheapest_place);
    RUN(the_checker_sees_wrong_registers);
    RUN(the_same_program_gives_the_same_code);
    RUN(lines_cover_the_code_and_routines_have_none);
    arena_free(&arena);
    return check_summary();
}
