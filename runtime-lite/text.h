/* A growing run of bytes on the heap. */
#ifndef VC4RT_TEXT_H
#define VC4RT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Starts as {0}. Once appended to, the bytes have a NUL after them. Running out of memory sets `failed` and
 * drops that append and all later ones, so one check at the end is enough. */
typedef struct {
    char *bytes;
    size_t size, capacity;
    bool failed;
} Text;

/* Bytes that something else owns. */
typedef struct {
    const char *bytes;
    size_t size;
} Slice;

static inline Slice slice_of(Text text)
{
    return (Slice){text.bytes, text.size};
}

void text_append(Text *text, const void *bytes, size_t size);
/* Appends the string and its NUL: a list of such words is read with TEXT_EACH_WORD. */
void text_append_word(Text *text, const char *word);
void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Quotes the word if a shell would otherwise change it. */
void text_append_for_shell(Text *text, const char *word);
void text_free(Text *text);

/* `list` is a Text or a Slice. */
#define TEXT_EACH_WORD(word, list) \
    for (const char *word = (list).bytes; word && word < (list).bytes + (list).size; word += strlen(word) + 1)

#endif
