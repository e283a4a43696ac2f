/* Reading a regular file that lies beneath a folder. Thread-safe. */
#ifndef SERVER_INTAKE_FOLDER_H
#define SERVER_INTAKE_FOLDER_H

#include "server/intake/fetch.h"

/* At the start: refuses what is no folder. */
Status folder_check(const char *folder, Error *err);

/* Without a `body` it finds only the validator. */
Status folder_fetch(const char *folder, Fetch *fetch, Upload *body, Error *err);

#endif
