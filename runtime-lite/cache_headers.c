#include "cache_headers.h"

#include "file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Appends nothing if the file cannot be read. */
static void append_hash(Text *hashes, const char *path)
{
    size_t size;
    char *bytes = rt_read_file(path, CACHE_MAX_INPUT_BYTES, &size);
    if (!bytes)
        return;
    RtHash128 hash = rt_hash128(bytes, size);
    text_append(hashes, &hash, sizeof hash);
    free(bytes);
}

/* Which file an #include takes depends on its brackets and on the file that it stands in, and we know
 * neither. So every file of that name counts. Where they all agree, as one alone does, the hash is theirs. */
static bool find_and_hash(const char *name, Slice include_folders, HashText *text)
{
    Text hashes = {0};
    append_hash(&hashes, name);
    TEXT_EACH_WORD (folder, include_folders) {
        if (name[0] == '/')
            break;
        Text path = {0};
        text_printf(&path, "%s/%s", folder, name);
        hashes.failed |= path.failed;
        if (!path.failed)
            append_hash(&hashes, path.bytes);
        text_free(&path);
    }
    bool found = hashes.size && !hashes.failed;
    if (found) {
        RtHash128 first;
        memcpy(&first, hashes.bytes, sizeof first);
        bool agree = !memcmp(hashes.bytes, hashes.bytes + sizeof first, hashes.size - sizeof first);
        *text = hash_text(agree ? first : rt_hash128(hashes.bytes, hashes.size));
    }
    text_free(&hashes);
    return found;
}

static const char *without_dot(const char *path)
{
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return path;
}

/* The rest of the path if it lies in the folder, or NULL. */
static const char *below(const char *folder, const char *path)
{
    folder = without_dot(folder);
    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    bool inside = *folder && !strncmp(path, folder, length) && path[length] == '/';
    return inside ? path + length + strspn(path + length, "/") : NULL;
}

static bool add_name(const char *name, Slice include_folders, Text *headers)
{
    TEXT_EACH_WORD (header, *headers) {
        if (!strcmp(header + HASH_DIGITS, name))
            return true;
    }
    HashText hash;
    if (!find_and_hash(name, include_folders, &hash))
        return false;
    text_printf(headers, "%s%s%c", hash.digits, name, '\0');
    return true;
}

/* Where one -I folder lies in another, the header may have been reached by either name. */
static bool add_header(const char *path, Slice include_folders, Text *headers)
{
    bool in_a_folder = false;
    path = without_dot(path);
    TEXT_EACH_WORD (folder, include_folders) {
        const char *name = below(folder, path);
        if (name && !add_name(name, include_folders, headers))
            return false;
        in_a_folder |= name != NULL;
    }
    return in_a_folder || add_name(path, include_folders, headers);
}

static bool is_older(const char *path, struct timespec time)
{
    struct stat status;
    return !stat(path, &status) &&
           (status.st_ctim.tv_sec != time.tv_sec ? status.st_ctim.tv_sec < time.tv_sec
                                                 : status.st_ctim.tv_nsec <= time.tv_nsec);
}

/* Undoes make's quoting of one name. Returns where it ends. */
static const char *read_name(const char *at, Text *name)
{
    while (*at && *at != ' ' && *at != '\n' && strncmp(at, "\\\n", 2) != 0) {
        size_t slashes = strspn(at, "\\");
        if (slashes && at[slashes] == ' ') {
            text_append(name, at, slashes / 2);
            at += slashes;
            if (slashes % 2 == 0)
                break;
        } else if (!strncmp(at, "\\#", 2) || !strncmp(at, "\\:", 2) || !strncmp(at, "$$", 2)) {
            at++;
        }
        text_append(name, at++, 1);
    }
    return at;
}

bool headers_from_depfile(const char *depfile, struct timespec start, Slice include_folders, Text *headers)
{
    bool readable = true, past_target = false;
    for (const char *at = depfile; *at && *at != '\n' && readable;) {
        if (*at == ' ' || !strncmp(at, "\\\n", 2)) {
            at += *at == ' ' ? 1 : 2;
            continue;
        }
        Text name = {0};
        at = read_name(at, &name);
        if (name.failed || !name.size)
            readable = false;
        else if (!past_target)
            past_target = name.bytes[name.size - 1] == ':';
        else
            readable = add_header(name.bytes, include_folders, headers) && is_older(name.bytes, start);
        text_free(&name);
    }
    return readable;
}

unsigned headers_rehash(Slice headers, Slice include_folders, Text *current)
{
    unsigned missing = 0;
    TEXT_EACH_WORD (header, headers) {
        HashText hash;
        bool found = find_and_hash(header + HASH_DIGITS, include_folders, &hash);
        text_append(current, found ? hash.digits : header, HASH_DIGITS);
        text_append_word(current, header + HASH_DIGITS);
        missing += !found;
    }
    return missing;
}
