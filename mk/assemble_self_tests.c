/* A step of the build: assembles vc4rt-doctor's programs into C arrays, on standard output.
 *
 *     assemble-self-tests BEFORE.qasm AFTER.qasm NAME.qasm...
 */
#include "qpu/assembly.h"
#include "runtime-lite/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *read_text(Arena *arena, const char *path)
{
    char *bytes = rt_read_file(path, 1 << 20, NULL);
    if (!bytes) {
        perror(path);
        exit(1);
    }
    const char *text = arena_printf(arena, "%s", bytes);
    free(bytes);
    return text;
}

static void print_program(const char *path, const QpuAssembly *assembly)
{
    const char *name = basename(path);
    int length = (int)strcspn(name, ".");
    printf("\nstatic const uint64_t %.*s_words[] = {\n", length, name);
    VEC_EACH (word, assembly->words)
        printf("    0x%016" PRIx64 ",\n", *word);
    printf("};\nconst SelfTestCode %.*s_code = {%.*s_words, %zu};\n", length, name, length, name,
           (size_t)assembly->words.count);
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
        print_program(argv[i], &assembly);
    }
    arena_free(arena);
    return status;
}
