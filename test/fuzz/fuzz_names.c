/* Mangled names. */
#include "fuzz.h"
#include "mangling/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    char *text = exact_copy(data, size, 1);
    Name name = signature_name(text);
    assert(name.text >= text && name.text + name.length <= text + strlen(text));
    Signature signature;
    if (signature_parse(text, &signature)) {
        assert(name_equals(signature.name, name) && signature.count <= SIGNATURE_MAX_PARAMETERS);
        assert(!strncmp(signature_text(&arena, &signature), name.text, name.length));
    }
    free(text);
    arena_free(&arena);
    return 0;
}
