/* What the build's two assembling steps share. */
#ifndef VC4CC_MK_ASSEMBLING_H
#define VC4CC_MK_ASSEMBLING_H

#include "qpu/assembly.h"
#include "runtime-lite/file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static inline const char *read_text(Arena *arena, const char *path)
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

static inline void print_words(const char *name, const QpuAssembly *assembly)
{
    printf("\nstatic const uint64_t %s[] = {\n", name);
    VEC_EACH (word, assembly->words)
        printf("    0x%016" PRIx64 ",\n", *word);
    printf("};\n");
}

#endif
