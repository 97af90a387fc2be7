/* A valid function must print as text that parses to a valid function. */
#include "fuzz.h"
#include "ir/text.h"
#include "ir/validate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    char *text = exact_copy(data, size, 1);
    const char *error = NULL;
    IrFunction *fn = ir_parse(&arena, "fuzz.ir", text, &error);
    assert(fn || error);
    if (fn && !ir_validate(fn, IR_ALLOW_HIGH)) {
        IrFunction *again = ir_parse(&arena, "printed.ir", ir_to_text(&arena, fn), &error);
        assert(again && !ir_validate(again, IR_ALLOW_HIGH));
    }
    free(text);
    arena_free(&arena);
    return 0;
}
