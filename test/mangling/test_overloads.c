#include "mangling/overloads.h"
#include "test/check.h"

#include <string.h>

static const char *const symbols[] = {
    "_Z3minii",           "_Z3minjj",           "_Z3minmm",    "_Z5clampfff",
    "_Z3dotff",           "_Z3dotDv4_fS_",      "_Z5fractfPf", "_Z15convert_int_satf",
    "_Z6vload4jPU3AS1Kf", "_Z6vload4jPKf",      "_Z7barrierj", "_Z17wait_group_eventsiP9ocl_event",
    "__vc4_fdiv",         "_Z6vload4jPU3AS1Km",
};
static const SymbolList library = {symbols, COUNT_OF(symbols)};

static Overload choice;

static bool binds(const char *wanted, unsigned result_lanes, const char *expected)
{
    Signature signature;
    if (!CHECK(signature_parse(wanted, &signature)))
        return false;
    if (!choose_overload(library, &signature, result_lanes, &choice))
        return !expected;
    return expected && strcmp(symbols[choice.index], expected) == 0;
}

static void spelling_does_not_matter(void)
{
    CHECK(binds("_Z6vload4jPKU3AS1f", 4, "_Z6vload4jPU3AS1Kf") && !choice.by_lane && !choice.private_results);
    CHECK(binds("_Z6vload4mPU3AS1f", 4, "_Z6vload4jPU3AS1Kf"));
    CHECK(binds("_Z6vload4mPKU3AS1d", 4, "_Z6vload4jPU3AS1Km"));
    CHECK(binds("_Z7barrieri", 1, "_Z7barrierj"));
    CHECK(binds("_Z17wait_group_eventsiPU3AS49ocl_event", 1, "_Z17wait_group_eventsiP9ocl_event"));
}

static void vectors_use_the_scalar_form(void)
{
    CHECK(binds("_Z3minDv2_jS_", 2, "_Z3minjj") && choice.by_lane);
    CHECK(binds("_Z3minDv2_mm", 2, "_Z3minmm") && choice.by_lane);
    CHECK(binds("_Z5clampDv3_fff", 3, "_Z5clampfff") && choice.by_lane);
    CHECK(binds("_Z17convert_int16_satDv16_f", 16, "_Z15convert_int_satf") && choice.by_lane);
    CHECK(binds("_Z3dotDv4_fS_", 1, "_Z3dotDv4_fS_") && !choice.by_lane);
}

static void results_may_go_to_any_space(void)
{
    CHECK(binds("_Z5fractfPU3AS1f", 1, "_Z5fractfPf") && choice.private_results == 2);
    CHECK(binds("_Z5fractDv4_fPU3AS3S_", 4, "_Z5fractfPf") && choice.by_lane && choice.private_results == 2);
}

static void what_would_be_wrong_is_not_bound(void)
{
    CHECK(binds("_Z3dotDv8_fS_", 1, NULL));
    CHECK(binds("_Z6vload4jPU3AS3Kf", 4, NULL));
    CHECK(binds("_Z3mindd", 1, NULL));
    CHECK(binds("_Z5clampddd", 1, NULL));
    CHECK(binds("_Z3minDv2_iDv4_i", 2, NULL));
    CHECK(binds("_Z3mini", 1, NULL));
}

static void the_nearest_is_suggested(void)
{
    CHECK(nearest_symbol(library, "_Z5clumpfff") == symbols[3]);
    CHECK(nearest_symbol(library, "_Z3dotDv4_dS_") == symbols[5]);
    CHECK(nearest_symbol(library, "barier") == symbols[10]);
    CHECK(nearest_symbol(library, "my_own_helper") == NULL);
}

int main(void)
{
    RUN(spelling_does_not_matter);
    RUN(vectors_use_the_scalar_form);
    RUN(results_may_go_to_any_space);
    RUN(what_would_be_wrong_is_not_bound);
    RUN(the_nearest_is_suggested);
    return check_summary();
}
