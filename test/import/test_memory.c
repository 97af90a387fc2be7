/* Accesses of every shape, the layout of objects, and what the importer refuses. */
#include "ir/text.h"
#include "test/import/importing.h"

static void check_copy(const char *type, uint32_t size, uint32_t alignment)
{
    Imported imported = {0};
    const char *body = arena_printf(&imported.arena,
                                    "%%skip = and i32 %%id, %u\n"
                                    "%%from = getelementptr i8, ptr addrspace(1) %%row, i32 %%skip\n"
                                    "%%to = getelementptr i8, ptr addrspace(1) %%third, i32 %%skip\n"
                                    "%%x = load %s, ptr addrspace(1) %%from, align %u\n"
                                    "store %s %%x, ptr addrspace(1) %%to, align %u",
                                    8 - alignment, type, alignment, type, alignment);
    Machine machine = {0};
    uint8_t want[IR_LANES][64];
    for (uint32_t i = 0; i < sizeof want; i++)
        want[i / 64][i % 64] = (uint8_t)(i * 151 + 7);
    memcpy(machine.global, want, sizeof want);
    for (uint32_t lane = 0; lane < IR_LANES; lane++)
        memcpy(&want[lane][32 + (lane & (8 - alignment))], &want[lane][lane & (8 - alignment)], size);
    if (must_import(&imported, kernel_with_rows(&imported, "", body)) &&
        !CHECK(!interpret(imported.fn, &machine) && !memcmp(machine.global, want, sizeof want)))
        fprintf(stderr, "    %s aligned to %u\n", type, alignment);
    arena_free(&imported.arena);
}

static void copies_move_exactly_their_bytes(void)
{
    static const struct {
        const char *type;
        uint32_t size;
    } types[] = {{"i8", 1},
                 {"half", 2},
                 {"i24", 3},
                 {"float", 4},
                 {"i56", 7},
                 {"double", 8},
                 {"<3 x i8>", 3},
                 {"<16 x i8>", 16},
                 {"<3 x i16>", 6},
                 {"<16 x i1>", 2},
                 {"<4 x i12>", 6},
                 {"[3 x i64]", 24},
                 {"<{i8, i32, [2 x i16], i64}>", 17}};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        for (uint32_t alignment = 1; alignment <= 8; alignment *= 2)
            check_copy(types[i].type, types[i].size, alignment);
}

static void check_text_has(const char *declarations, const char *body, const char *wanted)
{
    Imported imported = {0};
    if (must_import(&imported, kernel_with_rows(&imported, declarations, body))) {
        const char *text = ir_to_text(&imported.arena, imported.fn);
        if (!CHECK(strstr(text, wanted)))
            fprintf(stderr, "    no '%s' in:\n%s", wanted, text);
    }
    arena_free(&imported.arena);
}

static void accesses_name_their_objects(void)
{
    const char *arrays = "@a = addrspace(3) global i32 undef\n@b = addrspace(3) global [16 x i32] undef\n"
                         "@c = addrspace(3) global [16 x i32] undef";
    check_text_has(
        arrays,
        "store i32 0, ptr addrspace(3) @c\nbr label %loop\nloop:\n"
        "%q = phi ptr addrspace(3) [@b, %entry], [%next, %loop]\nstore i32 1, ptr addrspace(3) %q\n"
        "%more = load i1, ptr addrspace(1) %row\n"
        "%next = select i1 %more, ptr addrspace(3) %q, ptr addrspace(3) @a\n"
        "br i1 %more, label %loop, label %done\ndone:",
        "store.local.4{1,3} ");
    check_text_has("", "%q = load ptr addrspace(1), ptr addrspace(1) %row\nstore i8 1, ptr addrspace(1) %q",
                   "store.global.1 ");
    check_text_has("", "%a = alloca [5 x i8]\n%b = alloca i64, align 16\nstore volatile i32 1, ptr %b",
                   "store.private.4.volatile{1} 0x100010");
    check_text_has(
        "", "%x = load <4 x i8>, ptr addrspace(1) %row, align 4\nstore <4 x i8> %x, ptr addrspace(1) %out",
        "store.global.4{0} ");
}

static void struct_arguments_are_read_from_their_words(void)
{
    Imported imported = {0};
    Machine machine = {.arguments = {0, 0x44332211, 0x88776655, 0xccbbaa99}};
    if (must_import(&imported, "define void @k(ptr addrspace(1) %p, ptr byval([12 x i8]) %s) {\n"
                               "%at = getelementptr i8, ptr %s, i32 7\n%x = load i32, ptr %at, align 1\n"
                               "store i32 %x, ptr addrspace(1) %p\nret void\n}") &&
        CHECK(!interpret(imported.fn, &machine)))
        CHECK_EQ(machine.global[0], 0xbbaa9988);
    arena_free(&imported.arena);
}

static void wide_pointers_take_eight_bytes_in_memory(void)
{
    Imported imported = {0};
    Machine machine = {.arguments = {8}, .global = {1, 1, 1, 1, 1}};
    if (must_import(&imported,
                    "target datalayout = \"e-p1:64:64:64:32\"\ndefine void @k(ptr addrspace(1) %p) {\n"
                    "%q = getelementptr i32, ptr addrspace(1) %p, i64 -1\n"
                    "store ptr addrspace(1) %q, ptr addrspace(1) %p\nret void\n}") &&
        CHECK(!interpret(imported.fn, &machine)))
        CHECK(machine.global[2] == 4 && machine.global[3] == 0 && machine.global[4] == 1);
    arena_free(&imported.arena);
}

/* The word that a kernel finds through the pointer in its table. */
static uint32_t read_through_table(Imported *imported, uint32_t entry)
{
    const char *tables =
        arena_printf(&imported->arena,
                     "@data = addrspace(2) constant {i8, [2 x i32]} {i8 1, [2 x i32] [i32 2, i32 %u]}\n"
                     "@index = addrspace(2) constant ptr addrspace(2) "
                     "getelementptr (i32, ptr addrspace(2) @data, i32 2)",
                     entry);
    const char *body =
        "%q = load ptr addrspace(2), ptr addrspace(2) @index\n%x = load i32, ptr addrspace(2) %q\n"
        "store i32 %x, ptr addrspace(1) %p";
    Machine machine = {.arguments = {2048}};
    if (!must_import(imported, kernel_with_rows(imported, tables, body)))
        return 0;
    memcpy(machine.global, imported->description.constants, imported->description.constant_bytes);
    CHECK(!interpret(imported->fn, &machine));
    return machine.global[512];
}

static void forms_of_a_kernel_share_their_tables(void)
{
    Imported imported = {0};
    static const uint32_t entries[] = {7, 7, 9, 7, 9}, sizes[] = {16, 16, 144, 144, 144};
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        CHECK_EQ(read_through_table(&imported, entries[i]), entries[i]);
        CHECK_EQ(imported.description.constant_bytes, sizes[i]);
    }
    const uint32_t *relocations = imported.description.relocations;
    CHECK(imported.description.relocation_count == 2 && relocations[0] == 12 && relocations[1] == 140);
    arena_free(&imported.arena);
}

static void check_refusal(const char *declarations, const char *body, const char *message)
{
    Imported imported = {0};
    if (CHECK(!import_text(&imported, kernel_with_rows(&imported, declarations, body))) &&
        !CHECK(imported.failure && !strcmp(imported.failure, message)))
        fprintf(stderr, "    got \"%s\"\n", imported.failure);
    arena_free(&imported.arena);
}

static void what_is_unsupported_is_refused_with_its_cause(void)
{
    check_refusal("", "%a = alloca [70000 x i8]",
                  "the kernel needs at least 70000 bytes of private memory; the limit is 65536");
    check_refusal("@a = addrspace(3) global [9000 x i32] undef", "store i32 0, ptr addrspace(3) @a",
                  "the kernel needs at least 36000 bytes of local memory; the limit is 32768");
    check_refusal("", "%a = alloca i8, i32 %id", "arrays of variable length are not supported");
    check_refusal("@a = addrspace(1) global i32 0", "store i32 0, ptr addrspace(1) @a",
                  "'a' is a variable at program scope, where only constants are supported");
    check_refusal("", "%x = sitofp i32 %id to double", "double arithmetic is not supported");
    check_refusal("", "%x = atomicrmw add ptr addrspace(1) %p, i64 1 monotonic",
                  "atomic operations are supported on 32-bit values only");
    check_refusal("", "%x = load [100000 x i8], ptr addrspace(1) %p", "a value has more than 65536 elements");
    check_refusal("declare void @missing()", "call void @missing()",
                  "'missing' is declared but never defined");
    check_refusal("declare i32 @__vc4_clz()", "call i32 @__vc4_clz()",
                  "'__vc4_clz' is declared with the wrong types");
}

int main(void)
{
    RUN(copies_move_exactly_their_bytes);
    RUN(accesses_name_their_objects);
    RUN(struct_arguments_are_read_from_their_words);
    RUN(wide_pointers_take_eight_bytes_in_memory);
    RUN(forms_of_a_kernel_share_their_tables);
    RUN(what_is_unsupported_is_refused_with_its_cause);
    return check_summary();
}
