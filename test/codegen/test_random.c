/* Random programs give the same results on the emulator as in the interpreter, whatever the register budget.
 *
 * `test_random FIRST COUNT` runs other seeds; with a count of 1 it prints each phase's result.
 */
#include "codegen/codegen.h"
#include "ir/validate.h"
#include "test/codegen/programs.h"
#include "test/emulator/rig.h"

enum { FRAME_AT = 0x800, STATUS_AT = 0x900, CALLEE_AT = 0xa00, MOST_CODE = (IN_AT - CODE_AT) / 8 };

static uint32_t first_seed = 1, seed_count = 1000;

/* From here on, programs need about as many registers as there are. */
enum { FIRST_CROWDED_SEED = 100000, CROWDED_SEEDS = 400 };

static const uint32_t rare_seeds[] = {
    16356,  /* a back edge's operand could be recomputed from a spilled phi */
    26132,  /* the segment that fed an inner loop is in use again when the loop's own moves */
    104720, /* a call's argument is also unpacked */
    304623, /* only copies of an operation's own operands are left to overwrite */
};

static const char callee[] =
    "bra -, ra30\n sub r0, r2, r3\n mov ra29, r0 ; mov r1, 1\n mov.setf r2, 2 ; mov r3, 2\n";

static void print_phase(void *context, const char *phase, const MachineFunction *code)
{
    (void)context;
    printf("== after %s\n", phase);
    codegen_print(stdout, code);
    fflush(stdout);
}

/* `context` holds one bit for each optional phase to come. */
static bool skip_some(void *context, const char *phase)
{
    (void)phase;
    uint32_t *bits = context;
    return (*bits >>= 1) & 1;
}

static const char *launch(const CodegenResult *result, const uint32_t *arguments)
{
    uint32_t *uniforms = rig.words + UNIFORMS_AT / 4;
    *uniforms++ = rig.address + FRAME_AT;
    *uniforms++ = FIRST_VPM_ROW;
    for (uint32_t i = 0; i < result->input_count; i++)
        *uniforms++ =
            result->inputs[i] < ARGUMENT_COUNT ? arguments[result->inputs[i]] : rig.address + SCRATCH_AT;
    rig.words[FRAME_AT / 4 + FRAME_STATUS_ADDRESS] = rig.address + STATUS_AT;
    rig.words[CONTROL_AT / 4] = rig.address + UNIFORMS_AT;
    rig.words[CONTROL_AT / 4 + 1] = rig.address + CODE_AT;
    memcpy(rig.words + CODE_AT / 4, result->code, result->code_count * sizeof(uint64_t));
    rig_describe(result->code_count);
    rig_call(TAG_EXECUTE, 1, rig.address + CONTROL_AT, 0, 1000);
    return vc4_emulator.report(rig.pi);
}

static bool agrees(uint32_t seed)
{
    static const uint32_t budgets[] = {0, 0, 0, 8, 9, 12, 16, 24}, widths[] = {2, 3, 5, 8, 16, 30, 45, 70};
    static uint32_t want[OUTPUT_ROWS * IR_LANES];
    uint64_t random = seed;
    uint32_t arguments[ARGUMENT_COUNT] = {rig.address + IN_AT, rig.address + OUT_AT, rig.address + CALLEE_AT};
    for (uint32_t i = FIRST_NUMBER; i < ARGUMENT_COUNT; i++)
        arguments[i] = next_random(&random);
    for (uint32_t i = 0; i < INPUT_WORDS; i++)
        rig.in[i] = next_random(&random);
    ProgramShape shape = {.width = widths[next_random(&random) % COUNT_OF(widths)]};
    shape.statements = 1 + next_random(&random) % 100;
    shape.branches = next_random(&random) % 4 * 8;
    uint32_t skipped = seed % 4 ? 0 : next_random(&random);
    CodegenOptions options = {.registers = budgets[next_random(&random) % COUNT_OF(budgets)],
                              .validate = true,
                              .after = seed_count == 1 ? print_phase : NULL,
                              .skip = skip_some,
                              .context = &skipped};

    if (seed >= FIRST_CROWDED_SEED) {
        options.registers = seed % 3 ? 0 : 8 + seed % 29;
        shape.width = options.registers ? 1 + seed % options.registers : 28 + seed % 26;
    }

    Arena arena = {0};
    IrFunction *fn = random_program(&arena, seed, shape);
    CHECK(!ir_validate(fn, IR_FORBID_HIGH));
    memset(want, 0, sizeof want);
    memset(rig.out, 0, sizeof want);
    run_reference(fn, arguments, rig.in, want);
    CodegenResult result = codegen(fn, &options);
    bool right = result.code_count > MOST_CODE || (CHECK_REPORT(launch(&result, arguments), NULL) &&
                                                   CHECK(!memcmp(rig.out, want, sizeof want)));
    arena_free(&arena);
    return right;
}

static void try_seeds(uint32_t first, uint32_t count)
{
    for (uint32_t seed = first; seed < first + count; seed++)
        if (!agrees(seed))
            fprintf(stderr, "    with seed %u\n", seed);
}

static void random_programs_agree(void)
{
    try_seeds(first_seed, seed_count);
}

static void crowded_programs_agree(void)
{
    try_seeds(FIRST_CROWDED_SEED, CROWDED_SEEDS);
}

static void rare_programs_agree(void)
{
    for (uint32_t i = 0; i < COUNT_OF(rare_seeds); i++)
        try_seeds(rare_seeds[i], 1);
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        first_seed = (uint32_t)strtoul(argv[1], NULL, 10);
        seed_count = (uint32_t)strtoul(argv[2], NULL, 10);
    }
    rig_open(false);
    uint32_t count = rig_assemble(callee);
    memcpy(rig.words + CALLEE_AT / 4, rig.words + CODE_AT / 4, count * sizeof(uint64_t));
    RUN(random_programs_agree);
    if (argc != 3) {
        RUN(crowded_programs_agree);
        RUN(rare_programs_agree);
    }
    vc4_emulator.close(rig.pi);
    return check_summary();
}
