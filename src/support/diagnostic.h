/* Errors and warnings that look like Clang's: place, message, excerpt and caret.
 *
 * Any thread may report. Messages are held until they are flushed, and then come out sorted by place, so
 * their order does not depend on which thread came first. */
#ifndef VC4CC_SUPPORT_DIAGNOSTIC_H
#define VC4CC_SUPPORT_DIAGNOSTIC_H

#include "support/arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum { DIAGNOSTIC_ERROR, DIAGNOSTIC_WARNING, DIAGNOSTIC_NOTE } DiagnosticLevel;

/* The excerpt is read from `file`. Any part may be unknown: NULL, or 0. */
typedef struct {
    const char *file;
    uint32_t line, column;
} SourcePlace;

typedef struct {
    bool no_warnings;         /* -w */
    bool warnings_are_errors; /* -Werror */
} DiagnosticOptions;

typedef struct Diagnostics Diagnostics;

/* Uses colour if `out` is a terminal and NO_COLOR is not set. */
Diagnostics *diagnostics_new(FILE *out, DiagnosticOptions options);
/* Flushes first. */
void diagnostics_free(Diagnostics *diagnostics);

void diagnose(Diagnostics *diagnostics, DiagnosticLevel level, SourcePlace place, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void diagnose_va(Diagnostics *diagnostics, DiagnosticLevel level, SourcePlace place, const char *format,
                 va_list arguments) __attribute__((format(printf, 4, 0)));

/* Excerpts of `file` will come from a copy of `text`: for source that is in no file. */
void diagnostics_set_source(Diagnostics *diagnostics, const char *file, const char *text, size_t bytes);

/* One line of a file, without its ending; NULL if there is no such line. */
const char *source_line(Arena *arena, const char *file, uint32_t line);

/* Prints at once what Clang wrote, with excerpts of very long lines clipped around their carets. */
void diagnostics_relay(Diagnostics *diagnostics, const char *text);

/* Prints what has been reported since the last flush, repeated messages once. */
void diagnostics_flush(Diagnostics *diagnostics);

uint32_t diagnostics_error_count(Diagnostics *diagnostics);
bool diagnostics_use_colour(const Diagnostics *diagnostics);

#endif
