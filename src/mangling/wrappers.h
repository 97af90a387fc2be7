/* Binds a module's calls of built-ins to the library, whichever way their names are spelled. */
#ifndef VC4CC_MANGLING_WRAPPERS_H
#define VC4CC_MANGLING_WRAPPERS_H

#include "mangling/overloads.h"

#include <llvm-c/Types.h>

/* The names of the functions that `library` defines, copied into `arena`. */
SymbolList library_symbols(Arena *arena, LLVMModuleRef library);

/* Each declaration in `module` that the library serves under another name or type becomes a small function
 * that calls it. The two modules share a context. What nothing serves stays a declaration. */
void bind_builtins(LLVMModuleRef module, LLVMModuleRef library, SymbolList symbols);

#endif
