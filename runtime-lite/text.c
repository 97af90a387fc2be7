#include "text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(Text *text, size_t size)
{
    text->failed |= size >= SIZE_MAX / 4 - text->size;
    if (!text->failed && text->size + size >= text->capacity) {
        size_t capacity = text->size * 2 + size + 64;
        char *bytes = realloc(text->bytes, capacity);
        if (bytes)
            *text = (Text){bytes, text->size, capacity, false};
        text->failed = !bytes;
    }
    return !text->failed;
}

void text_append(Text *text, const void *bytes, size_t size)
{
    if (!make_room(text, size))
        return;
    if (size)
        memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    text->bytes[text->size] = '\0';
}

void text_append_word(Text *text, const char *word)
{
    text_append(text, word, strlen(word) + 1);
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *formatted;
    int size = vasprintf(&formatted, format, arguments);
    va_end(arguments);
    if (size < 0) {
        text->failed = true;
        return;
    }
    text_append(text, formatted, (size_t)size);
    free(formatted);
}

void text_append_for_shell(Text *text, const char *word)
{
    if (*word && !strpbrk(word, " \t\n!\"#$&'()*;<>?[\\]^`{|}~")) {
        text_append(text, word, strlen(word));
        return;
    }
    text_append(text, "'", 1);
    for (; *word; word++)
        text_append(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_append(text, "'", 1);
}

void text_free(Text *text)
{
    free(text->bytes);
    *text = (Text){0};
}
