/* The named steps and options of --preset and --preset-file. Any thread may ask while the main thread
 * reloads. */
#ifndef SERVER_HTTP_PRESETS_H
#define SERVER_HTTP_PRESETS_H

#include "api/request.h"
#include "server/process/config.h"

/* At the start, and again on SIGHUP. A failure names the preset, and leaves all as they were. */
Status presets_load(const Config *config, Error *err);

bool presets_have(Bytes name);

/* The preset's STEPS?OPTIONS, in memory that the caller frees. */
Status presets_copy(Bytes name, char **definition, Error *err);

/* Reads a definition into a new request for /v1/filter. It is percent-decoded and cut up where it lies. */
Status presets_parse(char *definition, Request *request, Error *err);

#endif
