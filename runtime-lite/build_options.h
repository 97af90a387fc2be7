/* The options of a build, sorted by what they mean for the cache. */
#ifndef VC4RT_BUILD_OPTIONS_H
#define VC4RT_BUILD_OPTIONS_H

#include "text.h"
#include "vc4rt.h"

/* Both are lists of words. Starts as {0}. */
typedef struct {
    Text words;           /* those that decide the code, in one spelling: "-DN=4", never "-D" "N=4" */
    Text include_folders; /* without the -I */
} BuildOptions;

/* Adds the options in a string as clBuildProgram takes it, or NULL. Double quotes or a backslash keep a space
 * inside a word. Says what is wrong in `log`. */
Vc4rtStatus build_options_parse(BuildOptions *options, const char *string, Text *log);
/* The same for a list of words. */
Vc4rtStatus build_options_add(BuildOptions *options, Slice words, Text *log);
void build_options_free(BuildOptions *options);

#endif
