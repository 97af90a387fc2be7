/* The text form's printer and parser, and the validator. */
#include "ir/text.h"
#include "ir/validate.h"
#include "test/check.h"

#include <string.h>

static Arena arena;

static const char every_form[] = "func @sum private_bytes=16 vpm_rows=5 object=0+16 {\n"
                                 "b0:\n"
                                 "    %0 = input.argument.3\n"
                                 "    %1 = global_id.2 <= 99 << 4\n"
                                 "    jump b1\n"
                                 "b1 from b1, b0:\n"
                                 "    %3 = phi %8, -1\n"
                                 "    %4 = phi.bool %9, undef.bool\n"
                                 "    %5 = load.1.global.2.volatile.coherent.some_active*2{0,63} %0 if %4\n"
                                 "    %6 = fmul %5, -0.100000001f at 1:12\n"
                                 "    store.private.4 %1, %6, undef\n"
                                 "    %8 = atomic.umax.local.4{} %3, 0x7fffffff, 0\n"
                                 "    %9 = select.bool %4, false, true\n"
                                 "    barrier.3 at 0:2\n"
                                 "    branch %9, b1, b2\n"
                                 "b2 cold:\n"
                                 "    return\n"
                                 "}\n";

/* What the parser or else the validator says of a function with this body. */
static const char *fault_in(const char *body, IrValidation level)
{
    const char *error = NULL;
    IrFunction *fn = ir_parse(&arena, "t.ir", arena_printf(&arena, "func @f {\na:\n%s\n}\n", body), &error);
    return fn ? ir_validate(fn, level) : error;
}

static void check_fault(const char *body, const char *expected)
{
    const char *fault = fault_in(body, IR_ALLOW_HIGH);
    if (!CHECK(fault && !strcmp(fault, expected)))
        fprintf(stderr, "    got \"%s\", want \"%s\"\n", fault ? fault : "no fault", expected);
}

static void text_survives_a_round_trip(void)
{
    const char *error = NULL;
    IrFunction *fn = ir_parse(&arena, "t.ir", every_form, &error);
    if (!CHECK(fn))
        return;
    CHECK(!ir_validate(fn, IR_ALLOW_HIGH));
    CHECK(!strcmp(ir_to_text(&arena, ir_clone_function(&arena, fn)), every_form));
}

static void parse_errors_name_their_line(void)
{
    check_fault("%x = lane\n%y = frob %x", "t.ir:4: unknown operation 'frob'");
    check_fault("%x = not %y\nreturn", "t.ir:3: %y is never defined");
    check_fault("%x = lane\n; again\n%x = lane", "t.ir:5: %x is already defined on line 3");
    check_fault("%x = not 0x100000000", "t.ir:3: expected a number of 32 bits");
    check_fault("%x = load.far.4 0", "t.ir:3: unknown suffix 'far'");
    check_fault("%x = lock", "t.ir:3: lock has no result");
    check_fault("return\nreturn", "t.ir:4: expected a label");
    check_fault("jump b\nb from a, a:\nreturn", "t.ir:4: b has 1 predecessors");
}

static void validator_names_the_culprit(void)
{
    check_fault("%x = lane", "@f, b0, '%0 = lane': the block has no end");
    check_fault("%x = not %x\nreturn", "@f, b0, '%0 = not %0': operand 0 is defined later");
    check_fault("%x = not true\nreturn", "@f, b0, '%1 = not true': operand 0 has the wrong type");
    check_fault("%x = add\nreturn", "@f, b0, '%0 = add': it has the wrong number of operands");
    check_fault("jump a", "@f, b0: the entry has a predecessor");
    check_fault("jump b\nb from b:\nreturn", "@f, b1: a predecessor does not lead to it");
    check_fault("branch true, b, c\nb:\n%x = lane\njump c\nc:\n%y = not %x\nreturn",
                "@f, b2, '%4 = not %2': operand 0 does not dominate this use");
    check_fault("branch true, b, c\nb:\n%x = lane\njump c\nc:\n%y = phi %x, %x\nreturn",
                "@f, b2, '%4 = phi %2, %2': operand 0 does not dominate this use");
    check_fault("branch true, b, c\nb:\njump c\nc:\njump b", "@f, b2: it closes a loop with several entries");
}

static void high_operations_can_be_forbidden(void)
{
    CHECK(!fault_in("%x = imul 3, 5\nreturn", IR_ALLOW_HIGH));
    CHECK(fault_in("%x = imul 3, 5\nreturn", IR_FORBID_HIGH));
}

int main(void)
{
    RUN(text_survives_a_round_trip);
    RUN(parse_errors_name_their_line);
    RUN(validator_names_the_culprit);
    RUN(high_operations_can_be_forbidden);
    arena_free(&arena);
    return check_summary();
}
