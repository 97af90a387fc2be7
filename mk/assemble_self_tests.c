/* A step of the build: assembles vc4rt-doctor's programs into C arrays, on standard output.
 *
 *     assemble-self-tests BEFORE.qasm AFTER.qasm NAME.qasm...
 */
#include "mk/assembling.h"

#include <string.h>

static void print_program(Arena *arena, const char *path, const QpuAssembly *assembly)
{
    const char *name = arena_printf(arena, "%.*s", (int)strcspn(basename(path), "."), basename(path));
    print_words(arena_printf(arena, "%s_words", name), assembly);
    printf("const SelfTestCode %s_code = {%s_words, %zu};\n", name, name, (size_t)assembly->words.count);
}

int main(int argc, char **argv)
{
    int status = 0;
    Arena *arena = &(Arena){0};
    printf("#include \"runtime-lite/doctor/self_tests.h\"\n");
    for (int i = 3; i < argc; i++) {
        const char *text = arena_printf(arena, "%s%s%s", read_text(arena, argv[1]), read_text(arena, argv[i]),
                                        read_text(arena, argv[2]));
        QpuAssembly assembly = qpu_assemble(arena, text);
        if (assembly.error) {
            fprintf(stderr, "%s, counting from the start of %s: %s\n", argv[i], argv[1], assembly.error);
            status = 1;
        }
        print_program(arena, argv[i], &assembly);
    }
    arena_free(arena);
    return status;
}
