/* The text of the header: a program's types, and a launch function for each kernel. */
#ifndef VC4CC_CLI_HEADER_LAUNCHERS_H
#define VC4CC_CLI_HEADER_LAUNCHERS_H

#include "cli/files.h"
#include "cli/options.h"

#include <clang-c/Index.h>

Bytes header_text(Arena *arena, CXTranslationUnit unit, Strings kernels, const char *prefix);

#endif
