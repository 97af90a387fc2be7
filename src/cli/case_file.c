#include "cli/case_file.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <string.h>

static const Tolerance default_tolerance = {.absolute = 1e-6, .relative = 1e-5};

/* Flattens nested arrays. A JSON number is a double, so past 2^53 it is marked as fit only for floats. */
static bool print_numbers(FILE *out, const cJSON *json)
{
    if (cJSON_IsNumber(json)) {
        double number = json->valuedouble;
        fprintf(out, "%.17g%s", number, isfinite(number) && fabs(number) >= 0x1p53 ? "f" : "");
        return true;
    }
    if (cJSON_IsString(json))
        return fputs(json->valuestring, out) >= 0;
    if (cJSON_IsNull(json))
        return fputs("null", out) >= 0;
    if (!cJSON_IsArray(json) || !json->child)
        return false;
    for (const cJSON *item = json->child; item; item = item->next) {
        if (!print_numbers(out, item))
            return false;
        fputs(item->next ? "," : "", out);
    }
    return true;
}

/* Each reader returns NULL, or what the value should have been. */
static const char *read_value(Arena *arena, const cJSON *json, void *to)
{
    Draft draft;
    draft_open(&draft);
    bool readable = print_numbers(draft.stream, json);
    *(const char **)to = draft_close(&draft, arena).data;
    return readable ? NULL : "a number, a string or an array of them";
}

static const char *read_string(Arena *arena, const cJSON *json, void *to)
{
    return cJSON_IsString(json) ? read_value(arena, json, to) : "a string";
}

static const char *read_strings(Arena *arena, const cJSON *json, void *to)
{
    Strings strings = {0};
    const char *wanted = "an array of strings, one for each option";
    if (!cJSON_IsArray(json))
        return wanted;
    for (const cJSON *item = json->child; item; item = item->next) {
        const char *text = NULL;
        if (read_string(arena, item, &text))
            return wanted;
        VEC_PUSH(arena, strings, text);
    }
    *(Strings *)to = strings;
    return NULL;
}

/* Adds to the settings that the case inherits, replacing those of the same name. */
static const char *read_settings(Arena *arena, const cJSON *json, void *to)
{
    Settings merged = {0};
    if (!cJSON_IsObject(json))
        return "an object with a member for each argument";
    VEC_EACH (inherited, *(Settings *)to)
        if (!cJSON_GetObjectItemCaseSensitive(json, inherited->name))
            VEC_PUSH(arena, merged, *inherited);
    for (const cJSON *item = json->child; item; item = item->next) {
        Setting setting = {.name = arena_printf(arena, "%s", item->string)};
        const char *wanted = read_value(arena, item, &setting.text);
        if (wanted)
            return arena_printf(arena, "an object in which \"%s\" is %s", setting.name, wanted);
        if (cJSON_GetObjectItemCaseSensitive(json, item->string) != item)
            return arena_printf(arena, "an object in which \"%s\" is given once", setting.name);
        if (merged.count == BLOB_MAX_ARGUMENT_BYTES / 4)
            return "an object with fewer members";
        VEC_PUSH(arena, merged, setting);
    }
    *(Settings *)to = merged;
    return NULL;
}

static bool is_whole(const cJSON *json, double low, double high)
{
    double number = json->valuedouble;
    return cJSON_IsNumber(json) && number >= low && number <= high && number == floor(number);
}

static const char *read_seed(Arena *arena, const cJSON *json, void *to)
{
    if (!is_whole(json, 0, UINT32_MAX))
        return arena_printf(arena, "a whole number from 0 to %u", UINT32_MAX);
    *(uint32_t *)to = (uint32_t)json->valuedouble;
    return NULL;
}

static const char *read_cycles(Arena *arena, const cJSON *json, void *to)
{
    (void)arena;
    if (!is_whole(json, 1, 0x1p53))
        return "a whole number above 0";
    *(uint64_t *)to = (uint64_t)json->valuedouble;
    return NULL;
}

static const char *read_bool(Arena *arena, const cJSON *json, void *to)
{
    (void)arena;
    *(bool *)to = cJSON_IsTrue(json);
    return cJSON_IsBool(json) ? NULL : "true or false";
}

static const char *read_tolerance(Arena *arena, const cJSON *json, void *to)
{
    (void)arena;
    Tolerance tolerance = {0};
    const char *wanted = "an object such as {\"relative\": 1e-5, \"absolute\": 0}";
    if (!cJSON_IsObject(json))
        return wanted;
    for (const cJSON *item = json->child; item; item = item->next) {
        bool is_relative = !strcmp(item->string, "relative");
        if (!cJSON_IsNumber(item) || item->valuedouble < 0 ||
            (!is_relative && strcmp(item->string, "absolute") != 0))
            return wanted;
        *(is_relative ? &tolerance.relative : &tolerance.absolute) = item->valuedouble;
    }
    *(Tolerance *)to = tolerance;
    return NULL;
}

static const struct {
    const char *key;
    const char *(*read)(Arena *arena, const cJSON *json, void *to);
    size_t offset;
} fields[] = {
    {"name", read_string, offsetof(Case, name)},
    {"source", read_string, offsetof(Case, source)},
    {"options", read_strings, offsetof(Case, options)},
    {"kernel", read_string, offsetof(Case, request.kernel)},
    {"global", read_value, offsetof(Case, request.global)},
    {"local", read_value, offsetof(Case, request.local)},
    {"offset", read_value, offsetof(Case, request.offset)},
    {"seed", read_seed, offsetof(Case, request.seed)},
    {"args", read_settings, offsetof(Case, request.arguments)},
    {"expect", read_settings, offsetof(Case, expected)},
    {"tolerance", read_tolerance, offsetof(Case, tolerance)},
    {"max_cycles", read_cycles, offsetof(Case, max_cycles)},
    {"reference", read_string, offsetof(Case, reference)},
    {"oclgrind", read_bool, offsetof(Case, use_oclgrind)},
};

static const char *read_member(Arena *arena, const cJSON *object, const cJSON *member, Case *into)
{
    if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
        return arena_printf(arena, "\"%s\" is given twice", member->string);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!strcmp(member->string, fields[i].key)) {
            const char *wanted = fields[i].read(arena, member, (char *)into + fields[i].offset);
            return wanted ? arena_printf(arena, "\"%s\" must be %s", member->string, wanted) : NULL;
        }
    Strings keys = {0};
    VEC_PUSH(arena, keys, "cases");
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        VEC_PUSH(arena, keys, fields[i].key);
    return arena_printf(arena, "unknown key \"%s\"%s", member->string, suggest(arena, member->string, keys));
}

/* `*line` follows the reading, and so ends at the fault. */
static const char *read_members(Arena *arena, const cJSON *object, const cJSON *skipped, Case *into,
                                int *line)
{
    const char *problem = cJSON_IsObject(object) ? NULL : "it must be an object";
    for (const cJSON *member = object->child; member && !problem; member = member->next) {
        *line = member->valueint;
        if (member != skipped)
            problem = read_member(arena, object, member, into);
    }
    return problem;
}

static const char *read_cases(Arena *arena, const char *path, const cJSON *root, Cases *cases, int *line)
{
    Case defaults = {
        .request = {.anchor = path, .seed = 1}, .tolerance = default_tolerance, .use_oclgrind = true};
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(root, "cases");
    const char *problem = read_members(arena, root, list, &defaults, line);
    if (problem)
        return problem;
    *line = (list ? list : root)->valueint;
    if (!list || !cJSON_IsArray(list) || !list->child)
        return "\"cases\" must be an array of at least one case";
    uint32_t number = 1;
    for (const cJSON *json = list->child; json; json = json->next, number++) {
        Case each = defaults;
        each.place = arena_printf(arena, "%s:%d", path, json->valueint);
        *line = json->valueint;
        problem = read_members(arena, json, NULL, &each, line);
        *line = problem ? *line : json->valueint;
        if (!problem && (!each.source || !each.request.global))
            problem = each.source ? "it has no \"global\" size" : "it has no \"source\"";
        if (problem)
            return arena_printf(arena, "case %u: %s", number, problem);
        if (!each.name)
            each.name = arena_printf(arena, "%s #%u", each.request.kernel ? each.request.kernel : each.source,
                                     number);
        each.source = path_beside(arena, path, each.source);
        VEC_PUSH(arena, *cases, each);
    }
    return NULL;
}

typedef struct {
    const char *at;
    int line;
} Cursor;

/* Moves past the next of these marks that is not in a string. */
static void pass_mark(Cursor *cursor, char mark)
{
    for (bool in_string = false; in_string || *cursor->at != mark; cursor->at++) {
        in_string ^= *cursor->at == '"';
        cursor->at += *cursor->at == '\\';
        cursor->line += *cursor->at == '\n';
    }
    cursor->at++;
}

/* cJSON keeps no positions. But each member has a colon and each object a brace, in the order of the tree, so
 * their lines go into `valueint`, which we do not otherwise use. */
static void note_lines(cJSON *json, Cursor *cursor)
{
    if (json->string)
        pass_mark(cursor, ':');
    json->valueint = cursor->line;
    if (cJSON_IsObject(json))
        pass_mark(cursor, '{');
    json->valueint = json->string ? json->valueint : cursor->line;
    for (cJSON *child = json->child; child; child = child->next)
        note_lines(child, cursor);
}

static const char *syntax_error(Arena *arena, const char *path, Bytes text, const char *at)
{
    if (memchr(text.data, 0, text.size))
        return arena_printf(arena, "%s: it holds NUL bytes; save it as UTF-8, not UTF-16", path);
    uint32_t line = 1;
    const char *line_start = text.data;
    for (const char *next = text.data; next < at; next++)
        if (*next == '\n') {
            line++;
            line_start = next + 1;
        }
    int length = (int)strcspn(at, "\r\n");
    return arena_printf(arena,
                        "%s:%u:%td: not valid JSON at %s%.*s; it has no comments, no comma before a closing "
                        "bracket, and \"nan\" and \"inf\" only as strings",
                        path, line, at - line_start + 1, length ? "" : "the line's end",
                        length < 20 ? length : 20, at);
}

const char *case_file_parse(Arena *arena, const char *path, Bytes text, Cases *cases)
{
    const char *end = text.data;
    cJSON *root = memchr(text.data, 0, text.size) ? NULL : cJSON_ParseWithOpts(text.data, &end, true);
    if (!root)
        return syntax_error(arena, path, text, end);
    note_lines(root, &(Cursor){text.data, 1});
    int line = root->valueint;
    const char *problem = read_cases(arena, path, root, cases, &line);
    cJSON_Delete(root);
    return problem ? arena_printf(arena, "%s:%d: %s", path, line, problem) : NULL;
}
