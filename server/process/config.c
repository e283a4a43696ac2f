#include "server/process/config.h"

#include "api/version.h"
#include "kernels/codecs/encode.h"
#include "kernels/core/clock.h"
#include "kernels/core/image.h"
#include "server/process/log.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Setting Setting;

/* Stores the value in `field`, or returns false. */
typedef bool Parser(const Setting *setting, const char *text, void *field);

struct Setting {
    const char *flag, *form; /* a choice's form lists its values, in the order of its enum */
    Parser *parse;
    size_t offset;
    double min, max;
    const char *preset; /* NULL when `help` says what happens without the flag */
    const char *help;
};

static bool read_number(const Setting *setting, const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && *number >= setting->min && *number <= setting->max;
}

static bool parse_count(const Setting *setting, const char *text, void *field)
{
    double number;
    if (!read_number(setting, text, &number))
        return false;
    *(int *)field = (int)number;
    return *(int *)field == number;
}

static bool parse_mega(const Setting *setting, const char *text, void *field)
{
    double number;
    if (!read_number(setting, text, &number))
        return false;
    *(size_t *)field = (size_t)(number * (1 << 20));
    return true;
}

static bool parse_seconds(const Setting *setting, const char *text, void *field)
{
    double number;
    if (!read_number(setting, text, &number))
        return false;
    *(int64_t *)field = (int64_t)(number * SECOND_NS);
    return true;
}

static bool parse_word(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    memcpy(field, text, strlen(text) + 1);
    return *text && !strpbrk(text, "\r\n");
}

static bool parse_choice(const Setting *setting, const char *text, void *field)
{
    const char *choice = setting->form;
    for (int index = 0; *choice; index++) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(text) && !strncasecmp(choice, text, length)) {
            *(int *)field = index;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return false;
}

static bool parse_devices(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    DeviceList *list = field;
    list->count = 0;
    if (!strcasecmp(text, "all"))
        return true;
    for (char *end;; text = end + 1) {
        long device = strtol(text, &end, 10);
        if (end == text || device < 0 || device > INT16_MAX || list->count == CONFIG_MAX_DEVICES)
            return false;
        list->entries[list->count++] = (int)device;
        if (*end != ',')
            return !*end;
    }
}

/* Browsers send an origin in lower case and without a final slash. */
static bool parse_origins(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    OriginList *list = field;
    for (size_t length; (length = strcspn(text, ", ")); text += length + strspn(text + length, ", ")) {
        if (list->count == CONFIG_MAX_ORIGINS)
            return false;
        char *origin = list->entries[list->count++];
        for (size_t i = 0; i < length; i++)
            origin[i] = (char)tolower((unsigned char)text[i]);
        origin[length - (text[length - 1] == '/')] = '\0';
        const char *host = strstr(origin, "://");
        if (host ? strpbrk(host + 3, "/*\r\n") != NULL : strcmp(origin, "*") != 0)
            return false;
    }
    return list->count > 0;
}

int config_find_named(const NamedList *list, Bytes name)
{
    int index = list->count - 1;
    while (index >= 0 && !word_equals(word_of(list->entries[index].name), name))
        index--;
    return index;
}

bool config_is_name(Bytes name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.data[i]) && name.data[i] != '_' &&
            (!i || (name.data[i] != '-' && name.data[i] != '.')))
            return false;
    return name.size && name.size < CONFIG_NAME_BYTES;
}

bool config_is_loopback(const char *host)
{
    uint8_t ipv4[4];
    return !strcasecmp(host, "localhost") || !strcmp(host, "::1") || !strcmp(host, "[::1]") ||
           (inet_pton(AF_INET, host, ipv4) == 1 && ipv4[0] == 127);
}

static bool add_named(NamedList *list, Bytes name, Bytes text)
{
    if (list->count == CONFIG_MAX_NAMED || !name.size || name.size >= CONFIG_NAME_BYTES)
        return false;
    Named *named = &list->entries[list->count++];
    memcpy(named->name, name.data, name.size);
    memcpy(named->text, text.data, text.size);
    return true;
}

static bool add_definition(NamedList *list, Bytes name, Bytes text)
{
    return text.size && config_find_named(list, name) < 0 && add_named(list, name, text);
}

static bool parse_assets(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    for (size_t length; (length = strcspn(text, ",")); text += length + strspn(text + length, ", ")) {
        Bytes name, path = {(const uint8_t *)text, length};
        word_cut(&path, '=', &name);
        if (!add_definition(field, name, path))
            return false;
    }
    return !*text && ((NamedList *)field)->count > 0;
}

/* NAME=TEXT, or several on lines of their own, which is how a variable holds them. */
static bool parse_definitions(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    for (Bytes rest = word_of(text), line, name; rest.size;) {
        word_cut(&rest, '\n', &line);
        word_cut(&line, '=', &name);
        name = word_trim(name), line = word_trim(line);
        if ((name.size || line.size) && (!config_is_name(name) || !add_definition(field, name, line)))
            return false;
    }
    return *text;
}

/* A comma before NAME= also separates sources, as it does assets. */
static bool parse_sources(const Setting *setting, const char *text, void *field)
{
    char lines[CONFIG_TEXT_BYTES];
    snprintf(lines, sizeof lines, "%s", text);
    for (char *comma = strchr(lines, ','); comma; comma = strchr(comma + 1, ',')) {
        Bytes rest = word_of(comma + 1), name;
        if (word_cut(&rest, '=', &name) && config_is_name(word_trim(name)))
            *comma = '\n';
    }
    return parse_definitions(setting, lines, field);
}

static bool parse_public(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    for (Bytes rest = word_of(text), preset, source; rest.size;) {
        word_cut(&rest, ',', &preset);
        preset = word_trim(preset);
        if ((word_cut(&preset, ':', &source) && !config_is_name(preset)) || !add_named(field, source, preset))
            return false;
    }
    return *text;
}

static bool parse_auto_formats(const Setting *setting, const char *text, void *field)
{
    (void)setting;
    AutoFormats *formats = memset(field, 0, sizeof *formats);
    Bytes rest = word_of(text), name;
    bool is_listed[AUTO_MAX_FORMATS] = {0}, more = !word_is(rest, "none");
    for (int count = 0; more; count++) {
        more = word_cut(&rest, ',', &name);
        int i = 0;
        while (i < AUTO_MAX_FORMATS && !word_is(word_trim(name), auto_format_candidate(i)->name))
            i++;
        if (i == AUTO_MAX_FORMATS || is_listed[i])
            return false;
        is_listed[i] = true;
        formats->encoders[count] = auto_format_candidate(i);
    }
    return true;
}

#define FIELD(name) offsetof(Config, name)

static const Setting settings[] = {
    {"host", "ADDRESS", parse_word, FIELD(host), 0, 0, "127.0.0.1",
     "Where to listen; 0.0.0.0 or :: takes every interface."},
    {"port", "N", parse_count, FIELD(port), 0, 65535, "8080", "The TCP port; 0 picks a free one."},
    {"backend", "auto|cuda|cpu", parse_choice, FIELD(backend), 0, 0, "auto",
     "What runs the filters; auto takes a GPU if one is usable."},
    {"devices", "N,N...", parse_devices, FIELD(devices), 0, 0, "all",
     "The GPUs, with one pool of streams per entry; an entry may repeat."},
    {"streams", "N", parse_count, FIELD(streams), 1, CONFIG_MAX_STREAMS, NULL,
     "Streams per device. Default: 32 on a GPU; the cores plus one on the CPU."},
    {"workers", "N", parse_count, FIELD(workers), 1, 4096, NULL,
     "Requests worked on at once. Default: one per stream, and with a GPU one more per core."},
    {"queue", "N", parse_count, FIELD(queue), 0, 65536, NULL,
     "Requests that may wait for a worker. Default: 32 per worker, from 256 to 2048."},
    {"gpu-memory-mb", "MB", parse_mega, FIELD(gpu_memory_bytes), 16, 1 << 20, NULL,
     "The budget per device. Default: half of what is free, at most 16384."},
    {"host-memory-mb", "MB", parse_mega, FIELD(host_memory_bytes), 4, 1 << 20, NULL,
     "The pool for uploads, pixels and replies. Default: 2048, or more if the limits are raised."},
    {"max-body-mb", "MB", parse_mega, FIELD(max_body_bytes), 0.001, 2047, "128", "The largest upload."},
    {"max-megapixels", "MP", parse_mega, FIELD(max_pixels), 0.001, 256, "64",
     "The largest image, on input and after every step."},
    {"max-connections", "N", parse_count, FIELD(max_connections), 1, 65536, "4096",
     "Open connections; further ones get health checks answered and images refused."},
    {"max-work-seconds", "SECONDS", parse_seconds, FIELD(max_work_ns), 0.1, 86400, "90",
     "The most work for one request, as time on one core. It is estimated first, and then metered."},
    {"timeout", "SECONDS", parse_seconds, FIELD(timeout_ns), 0.1, 86400, "30",
     "The time for an upload to arrive, for a request to get its turn, and for a reply to be read."},
    {"gpu-timeout", "SECONDS", parse_seconds, FIELD(gpu_timeout_ns), 0.1, 86400, "60",
     "The time after which a GPU that has not finished a request counts as lost."},
    {"drain-delay", "SECONDS", parse_seconds, FIELD(drain_delay_ns), 0, 3600, "0",
     "After SIGTERM, the time to keep serving with /readyz failing."},
    {"drain-timeout", "SECONDS", parse_seconds, FIELD(drain_timeout_ns), 0, 3600, "15",
     "After that, the time for begun requests to finish."},
    {"token", "SECRET", parse_word, FIELD(token), 0, 0, NULL,
     "The bearer token that the image routes require. Default: none."},
    {"token-file", "FILE", parse_word, FIELD(token_file), 0, 0, NULL,
     "Further tokens, one a line; SIGHUP reads it again. Default: none."},
    {"asset", "NAME=FILE,...", parse_assets, FIELD(assets), 0, 0, NULL,
     "Up to 64 images, each with a name of its own, that steps can use like form parts; SIGHUP reads them "
     "again."},
    {"source", "NAME=WHERE", parse_sources, FIELD(sources), 0, 0, NULL,
     "Up to 64 places, each with a name of its own, that GET reads pictures from: a folder, an http:// or "
     "https:// prefix, or s3://BUCKET/PREFIX with the AWS_ variables."},
    {"preset", "NAME=STEPS?OPTIONS", parse_definitions, FIELD(presets), 0, 0, NULL,
     "Up to 64 sets of steps and options, each with a name of its own, for /v1/preset/NAME."},
    {"preset-file", "FILE", parse_word, FIELD(preset_file), 0, 0, NULL,
     "Further presets, one a line; SIGHUP reads it again. Default: none."},
    {"public", "SOURCE,SOURCE:PRESET,...", parse_public, FIELD(public_sources), 0, 0, NULL,
     "Sources that anyone may read, through every preset or through that one. Default: none."},
    {"auto-formats", "FORMAT,...", parse_auto_formats, FIELD(auto_formats), 0, 0, "avif,webp",
     "What format=auto may pick, in order: avif, webp, both or none."},
    {"max-age", "SECONDS", parse_count, FIELD(max_age_seconds), 0, 1e9, "86400",
     "How long browsers and caches may keep an answer made from a source."},
    {"cors-origin", "ORIGIN,...", parse_origins, FIELD(cors_origins), 0, 0, NULL,
     "Browser origins allowed, such as https://app.example, or * for all. Default: none."},
    {"log", "all|errors", parse_choice, FIELD(log), 0, 0, "all", "Which requests get a line on stderr."},
    {0},
};

static void print_help(void)
{
    puts("Usage: filterd [OPTION]...\n"
         "Filter images over HTTP, on a GPU or on the CPU.\n\nOptions:");
    for (const Setting *setting = settings; setting->flag; setting++) {
        printf("  --%s %s\n        %s", setting->flag, setting->form, setting->help);
        printf(setting->preset ? " Default: %s.\n" : "\n", setting->preset);
    }
    puts("  --help\n        Print this text.\n  --version\n        Print the version.\n\n"
         "Every option is also a variable: --max-body-mb is FILTERD_MAX_BODY_MB. MB and MP are 2^20.\n\n"
         "Example:\n  curl --data-binary @in.jpg -o out.png localhost:8080/v1/filter/blur:2/sobel");
}

/* `source` is the flag or variable as the user wrote it. */
static Status apply(Config *config, const Setting *setting, const char *source, const char *value, Error *err)
{
    /* Values read from files tend to end in a newline. */
    value += strspn(value, " \t");
    int length = (int)strlen(value);
    while (length && isspace((unsigned char)value[length - 1]))
        length--;
    char text[CONFIG_TEXT_BYTES];
    if (snprintf(text, sizeof text, "%.*s", length, value) >= CONFIG_TEXT_BYTES)
        return error_set(err, STATUS_BAD_REQUEST, "%s is over %d bytes long", source, CONFIG_TEXT_BYTES - 1);
    if (setting->parse(setting, text, (char *)config + setting->offset))
        return STATUS_OK;
    if (setting->parse == parse_word) /* It may be a secret, so it is not quoted. */
        return error_set(err, STATUS_BAD_REQUEST, "%s must be one line that is not empty", source);
    if (setting->parse == parse_sources) /* Nor is an address, which may hold a password. */
        return error_set(err, STATUS_BAD_REQUEST, "%s takes %s, with a name of letters, digits and -_. %s",
                         source, setting->form, setting->help);
    if (setting->max > 0)
        return error_set(err, STATUS_BAD_REQUEST, "%s must be a %snumber from %.7g to %.7g, not '%s'", source,
                         setting->parse == parse_count ? "whole " : "", setting->min, setting->max, text);
    return error_set(err, STATUS_BAD_REQUEST, "%s takes %s, not '%s'. %s", source, setting->form, text,
                     setting->help);
}

static Status apply_variable(Config *config, const Setting *setting, Error *err)
{
    char name[64];
    snprintf(name, sizeof name, "FILTERD_%s", setting->flag);
    for (char *letter = name; *letter; letter++)
        *letter = *letter == '-' ? '_' : (char)toupper(*letter);
    const char *value = getenv(name);
    /* Kubernetes sets FILTERD_PORT=tcp://... in every pod once a Service is named filterd. */
    if (!value || !*value || (setting->offset == FIELD(port) && !strncmp(value, "tcp://", 6)))
        return STATUS_OK;
    return apply(config, setting, name, value, err);
}

/* Takes --flag VALUE and --flag=VALUE. */
static Status apply_flags(Config *config, char **args, bool given[], Error *err)
{
    for (; *args; args++) {
        if (!strcmp(*args, "--help") || !strcmp(*args, "-h")) {
            print_help();
            exit(0);
        }
        if (!strcmp(*args, "--version")) {
            puts("filterd " FILTERD_VERSION);
            exit(0);
        }
        char flag[64];
        size_t length = strcspn(*args, "=");
        snprintf(flag, sizeof flag, "%.*s", (int)length, *args);
        const Setting *setting = settings;
        while (setting->flag && (strncmp(flag, "--", 2) != 0 || strcmp(flag + 2, setting->flag) != 0))
            setting++;
        if (!setting->flag)
            return error_set(err, STATUS_BAD_REQUEST, "unknown option '%s'; --help lists them", flag);
        bool is_joined = (*args)[length] == '=';
        const char *value = is_joined ? *args + length + 1 : *++args;
        if (!value || (!is_joined && !strncmp(value, "--", 2)))
            return error_set(err, STATUS_BAD_REQUEST, "%s needs a value: %s", flag, setting->form);
        if (apply(config, setting, flag, value, err))
            return err->status;
        if (given[setting - settings] && setting->offset == FIELD(token))
            log_message("warning", "--token is given more than once, and only the last one is accepted");
        given[setting - settings] = true;
    }
    return STATUS_OK;
}

/* Uploads get 3/8 of the pool and a growing one briefly holds two blocks, hence 6 bodies. The other 5/8
 * of 32 bytes a pixel hold the largest image decoded, filtered and encoded. */
static Status size_host_memory(Config *config, Error *err)
{
    size_t least = 6 * config->max_body_bytes;
    config->least_host_memory_bytes = max_size(config->host_memory_bytes, least);
    if (!config->host_memory_bytes)
        config->host_memory_bytes = max_size((size_t)2048 << 20, max_size(least, 32 * config->max_pixels));
    if (config->host_memory_bytes < least)
        return error_set(err, STATUS_BAD_REQUEST,
                         "--host-memory-mb must be at least %g, six times --max-body-mb; raise the one or "
                         "lower the other",
                         config_mega(least));
    return STATUS_OK;
}

Status config_load(Config *config, int argc, char **argv, Error *err)
{
    *config = (Config){.streams = CONFIG_UNSET, .workers = CONFIG_UNSET, .queue = CONFIG_UNSET};
    for (const Setting *setting = settings; setting->flag; setting++)
        if (setting->preset && apply(config, setting, setting->flag, setting->preset, err))
            return err->status;
    bool given[sizeof settings / sizeof *settings] = {0};
    if (argc > 0 && apply_flags(config, argv + 1, given, err))
        return err->status;
    for (const Setting *setting = settings; setting->flag; setting++)
        if (!given[setting - settings] && apply_variable(config, setting, err))
            return err->status;
    return size_host_memory(config, err);
}
