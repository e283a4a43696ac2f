#include "server/http/presets.h"

#include "api/names.h"
#include "api/options.h"
#include "api/outputs.h"
#include "api/request_path.h"
#include "server/process/text_file.h"

#include <microhttpd.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PRESETS = 1000 };

typedef struct {
    Bytes name, definition;
} Preset;

typedef struct {
    int count;
    Preset presets[MAX_PRESETS];
    TextFile file;
} PresetSet;

static PresetSet *current;
static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static Bytes unescape(char *text)
{
    return (Bytes){(uint8_t *)text, text ? MHD_http_unescape(text) : 0};
}

/* A question mark inside parentheses belongs to a step's words. */
static char *cut_query(char *definition)
{
    for (int depth = 0; *definition; definition++) {
        depth += (*definition == '(') - (*definition == ')');
        if (*definition == '?' && depth <= 0) {
            *definition = '\0';
            return definition + 1;
        }
    }
    return NULL;
}

Status presets_parse(char *definition, Request *request, Error *err)
{
    char *query = cut_query(definition);
    Status status = request_parse_path(request, unescape(definition), err);
    while (query && !status) {
        char *value = strsep(&query, "&"), *key = strsep(&value, "=");
        status = outputs_parse_argument(request, unescape(key), unescape(value), err);
    }
    return status ? status : options_check(request, err);
}

static const Preset *find(const PresetSet *set, Bytes name)
{
    for (const Preset *preset = set->presets; preset < set->presets + set->count; preset++)
        if (word_equals(preset->name, name))
            return preset;
    return NULL;
}

static Status check_definition(Bytes definition, Error *err)
{
    char *text = strndup((const char *)definition.data, definition.size);
    Request *request = text ? malloc(sizeof *request) : NULL;
    Status status = request ? STATUS_OK : error_set(err, STATUS_INTERNAL, "out of memory");
    if (request) {
        request_init(request, ROUTE_FILTER);
        status = presets_parse(text, request, err);
        status = status ? status : names_resolve(request, err);
        request_release(request);
    }
    free(request);
    free(text);
    return status;
}

static Status add_preset(PresetSet *set, Bytes name, Bytes definition, Error *err)
{
    Error cause;
    if (find(set, name))
        return error_set(err, STATUS_BAD_REQUEST, "two presets are named %s", word_quote(name).text);
    if (set->count == MAX_PRESETS)
        return error_set(err, STATUS_BAD_REQUEST, "there are more than %d presets", MAX_PRESETS);
    if (check_definition(definition, &cause))
        return error_set(err, cause.status, "the preset %s: %s", word_quote(name).text, cause.detail);
    set->presets[set->count++] = (Preset){name, definition};
    return STATUS_OK;
}

static Status add_file(PresetSet *set, const char *path, Error *err)
{
    Status status = text_file_read(&set->file, "preset", path, err);
    for (Bytes line; !status && text_file_next(&set->file, &line);) {
        if (line.data[0] == '#')
            continue;
        Bytes name, definition = line;
        if (!word_cut(&definition, '=', &name) || !config_is_name(word_trim(name)) || !definition.size)
            return error_set(err, STATUS_BAD_REQUEST,
                             "the preset file %s has the line %s; write NAME=STEPS?OPTIONS, with a name of "
                             "letters, digits and -_.",
                             path, word_quote(line).text);
        status = add_preset(set, word_trim(name), word_trim(definition), err);
    }
    return status;
}

Status presets_load(const Config *config, Error *err)
{
    PresetSet *set = calloc(1, sizeof *set);
    if (!set)
        return error_set(err, STATUS_INTERNAL, "no memory is free for the presets");
    Status status = config->preset_file[0] ? add_file(set, config->preset_file, err) : STATUS_OK;
    for (int i = 0; i < config->presets.count && !status; i++)
        status = add_preset(set, word_of(config->presets.entries[i].name),
                            word_of(config->presets.entries[i].text), err);
    if (status) {
        free(set);
        return status;
    }
    pthread_rwlock_wrlock(&lock);
    free(current);
    current = set;
    pthread_rwlock_unlock(&lock);
    return STATUS_OK;
}

bool presets_have(Bytes name)
{
    pthread_rwlock_rdlock(&lock);
    bool is_found = find(current, name) != NULL;
    pthread_rwlock_unlock(&lock);
    return is_found;
}

Status presets_copy(Bytes name, char **definition, Error *err)
{
    pthread_rwlock_rdlock(&lock);
    const Preset *preset = find(current, name);
    *definition = preset ? strndup((const char *)preset->definition.data, preset->definition.size) : NULL;
    pthread_rwlock_unlock(&lock);
    if (!preset)
        return error_set(err, STATUS_NOT_FOUND,
                         "there is no preset named %s; the server's --preset defines them",
                         word_quote(name).text);
    return *definition ? STATUS_OK : error_set(err, STATUS_BUSY, "no memory is free; retry shortly");
}
