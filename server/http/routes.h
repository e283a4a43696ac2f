/* The table of routes, and a request's way through it: headers, pieces of the body, answer. */
#ifndef SERVER_HTTP_ROUTES_H
#define SERVER_HTTP_ROUTES_H

#include "server/http/exchange.h"

/* Generates the documents that never change. False means no memory. */
bool routes_create(void);
void routes_destroy(void);

/* `path` is percent-decoded. */
void routes_open(Exchange *exchange, const char *method, const char *path, const char *version);
void routes_receive(Exchange *exchange, Bytes piece);
void routes_answer(Exchange *exchange);

/* For a body that has stopped coming. */
void routes_time_out(Exchange *exchange);

#endif
