/* The folders and origins that --source names, and the keys that may be asked of them. They do not change
 * after the start, so any thread may fetch. */
#ifndef SERVER_INTAKE_STORES_H
#define SERVER_INTAKE_STORES_H

#include "server/intake/fetch.h"
#include "server/process/config.h"

/* A failure names the source. */
Status stores_load(const Config *config, Error *err);
void stores_unload(void);

/* Sets the store and the key from NAME/KEY. Refuses a key that could lead anywhere but down. */
Status stores_locate(Bytes location, Fetch *fetch, Error *err);

const char *stores_name(const Fetch *fetch);

/* Reads the file into `body`; without one it finds only the validator. Times and counts the fetch. */
Status stores_fetch(Fetch *fetch, Upload *body, Error *err);

#endif
