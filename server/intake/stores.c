#include "server/intake/stores.h"

#include "api/words.h"
#include "kernels/core/clock.h"
#include "server/intake/folder.h"
#include "server/intake/origin.h"
#include "server/process/metrics.h"

#include <string.h>

typedef struct Store {
    const char *name;
    const char *folder; /* unless it has an origin */
    Origin *origin;
} Store;

static const NamedList *named;
static Store stores[CONFIG_MAX_NAMED];

Status stores_load(const Config *config, Error *err)
{
    named = &config->sources;
    for (int i = 0; i < named->count; i++) {
        const char *where = named->entries[i].text;
        stores[i] = (Store){named->entries[i].name, where};
        Error cause;
        if (strstr(where, "://") ? origin_create(where, config->max_connections, &stores[i].origin, &cause)
                                 : folder_check(where, &cause))
            return error_set(err, cause.status, "--source %s: %s", stores[i].name, cause.detail);
    }
    return STATUS_OK;
}

void stores_unload(void)
{
    for (int i = 0; i < named->count; i++)
        origin_destroy(stores[i].origin);
}

/* What is wrong with a key, or NULL. */
static const char *find_fault(Bytes key)
{
    if (key.size > FETCH_MAX_KEY_BYTES)
        return "is over 1024 bytes long";
    for (size_t i = 0; i < key.size; i++) {
        bool is_c1 = i && key.data[i - 1] == 0xc2 && key.data[i] >> 5 == 4; /* U+0080 to U+009F */
        if (key.data[i] < ' ' || key.data[i] == 0x7f || is_c1 || key.data[i] == '\\')
            return "holds a backslash or a control character";
    }
    for (bool more = true; more;) {
        Bytes part;
        more = word_cut(&key, '/', &part);
        if (!part.size || part.data[0] == '.')
            return "has a part that is empty or starts with a dot";
    }
    return NULL;
}

Status stores_locate(Bytes location, Fetch *fetch, Error *err)
{
    Bytes name, key = location;
    word_cut(&key, '/', &name);
    const char *fault = find_fault(location.size && !name.size ? location : key);
    if (fault)
        return error_set(err, STATUS_BAD_REQUEST,
                         "the key %s; name a file as SOURCE/KEY, as in shop/shoes/red.jpg", fault);
    int index = config_find_named(named, name);
    if (index < 0)
        return fetch_refuse_as_missing(err);
    fetch->store = &stores[index];
    *(char *)mempcpy(fetch->key, key.data, key.size) = '\0';
    return STATUS_OK;
}

const char *stores_name(const Fetch *fetch)
{
    return fetch->store->name;
}

Status stores_fetch(Fetch *fetch, Upload *body, Error *err)
{
    const Store *store = fetch->store;
    int64_t start_ns = clock_now_ns();
    Status status = store->origin ? origin_fetch(store->origin, fetch, body, err)
                                  : folder_fetch(store->folder, fetch, body, err);
    double ms = clock_ms_since(start_ns);
    fetch->ms += ms;
    metrics_count_fetch(store->name, status, ms, body ? body->size : 0);
    return status;
}
