#include "mangling/signature.h"
#include "test/check.h"

#include <string.h>

static Arena arena;

static bool reads_as(const char *mangled, const char *expected)
{
    const char *text = demangle(&arena, mangled);
    if (strcmp(text, expected) != 0)
        fprintf(stderr, "    %s reads as %s\n", mangled, text);
    return strcmp(text, expected) == 0;
}

static void known_names(void)
{
    CHECK(reads_as("_Z6vload4jPKU3AS1f", "vload4(uint, const global float *)"));
    CHECK(reads_as("_Z6vload4jPU3AS1Kf", "vload4(uint, const global float *)"));
    CHECK(reads_as("_Z6vload4jPU8CLglobalKf", "vload4(uint, const global float *)"));
    CHECK(reads_as("_Z10atomic_addPVU3AS3ii", "atomic_add(volatile local int *, int)"));
    CHECK(reads_as("_Z12get_work_dimv", "get_work_dim()"));
    CHECK(reads_as("_Z6selectDv4_fS_Dv4_i", "select(float4, float4, int4)"));
    CHECK(reads_as("_Z8shuffle2Dv2_aS_Dv16_h", "shuffle2(char2, char2, uchar16)"));
    CHECK(reads_as("_Z10vload_halfmPKU3AS2Dh", "vload_half(ulong, const constant half *)"));
    CHECK(reads_as("_Z17wait_group_eventsiPU3AS49ocl_event", "wait_group_events(int, generic event_t *)"));
    CHECK(reads_as("_Z21async_work_group_copyPU3AS3Dv4_fPKU3AS1S_j9ocl_event",
                   "async_work_group_copy(local float4 *, const global float4 *, uint, event_t)"));
    CHECK(reads_as("_Z1fPU3AS1fS0_", "f(global float *, global float *)"));
    CHECK(reads_as("_Z3expf.12", "exp(float)"));
}

static void other_names_are_refused(void)
{
    static const char *const names[] = {
        "",
        "main",
        "_Z",
        "_Z3",
        "_Z3ex",
        "_Z3exp",
        "_Z3expS_",
        "_Z3expDv1_f",
        "_Z3expDv4",
        "_Z3expP",
        "_Z3expPPf",
        "_Z3expPU3AS9f",
        "_Z3expfv",
        "_Z3expvf",
        "_ZN1a1bEv",
        "_Z99999999999f",
        "_Z1fiiiiiiiiiiiii",
    };
    Signature signature;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK(!signature_parse(names[i], &signature));
    CHECK(reads_as("main", "main"));
}

/* A mangler, written from the ABI's text and not from the parser. Types are known by their full spelling. */
typedef struct {
    bool spir_order;
    VEC(const char *) seen;
} Mangler;

static const char *substitute(Mangler *m, const char *spelling)
{
    for (uint32_t i = 0; i < m->seen.count; i++)
        if (strcmp(m->seen.items[i], spelling) == 0)
            return i ? arena_printf(&arena, "S%c_", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i - 1]) : "S_";
    return NULL;
}

static const char *mangle_type(Mangler *m, const ParameterType *type)
{
#define AS_CODE(id, code, name) code,
    static const char *const codes[] = {BASE_TYPES(AS_CODE) "9ocl_event"};
    const char *space = type->space ? arena_printf(&arena, "U3AS%d", type->space) : "";
    const char *cv = arena_printf(&arena, "%s%s", type->is_volatile ? "V" : "", type->is_const ? "K" : "");
    const char *layers[] = {
        type->lanes > 1 ? arena_printf(&arena, "Dv%u_%s", type->lanes, codes[type->base]) : codes[type->base],
        arena_printf(&arena, "%s%s", m->spir_order ? cv : space, m->spir_order ? space : cv),
        type->is_pointer ? "P" : "",
    };
    const char *full = "", *written = "";
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        if (!*layers[i])
            continue;
        full = arena_printf(&arena, "%s%s", layers[i], full);
        const char *known = substitute(m, full);
        written = known ? known : arena_printf(&arena, "%s%s", layers[i], written);
        if (!known && (i > 0 || type->lanes > 1 || type->base == BASE_NAMED))
            VEC_PUSH(&arena, m->seen, full);
    }
    return written;
}

static unsigned below(unsigned bound)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (state >> 12) % bound;
}

static ParameterType random_type(void)
{
    static const unsigned widths[] = {1, 1, 2, 3, 4, 16};
    /* Few base types in most signatures, so that substitutions are common. */
    ParameterType type = {.base = below(3) ? below(2) : below(BASE_BOOL),
                          .lanes = widths[below(COUNT_OF(widths))]};
    if (below(10) == 0)
        type = (ParameterType){.base = BASE_NAMED, .name = {"ocl_event", 9}, .lanes = 1};
    type.is_pointer = below(2);
    if (type.is_pointer) {
        type.space = below(SPACE_GENERIC + 1);
        type.is_const = below(3) == 0;
        type.is_volatile = below(5) == 0;
    }
    return type;
}

static void random_signatures_round_trip(void)
{
    for (int trial = 0; trial < 5000; trial++) {
        Signature signature = {.name = {"some_name2", 10}, .count = 1 + below(SIGNATURE_MAX_PARAMETERS)};
        Mangler mangler = {.spir_order = trial % 2};
        const char *mangled = "_Z10some_name2";
        for (unsigned i = 0; i < signature.count; i++) {
            signature.parameters[i] = random_type();
            mangled = arena_printf(&arena, "%s%s", mangled, mangle_type(&mangler, &signature.parameters[i]));
        }
        if (!CHECK(reads_as(mangled, signature_text(&arena, &signature))))
            return;
        arena_free(&arena);
    }
}

int main(void)
{
    RUN(known_names);
    RUN(other_names_are_refused);
    RUN(random_signatures_round_trip);
    arena_free(&arena);
    return check_summary();
}
