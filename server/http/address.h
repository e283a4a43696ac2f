/* What the address of an image route says: whether its caller may use it, the steps and options or their
 * preset, and the stored file, if any. */
#ifndef SERVER_HTTP_ADDRESS_H
#define SERVER_HTTP_ADDRESS_H

#include "server/http/exchange.h"

/* Its pieces are percent-decoded, and last as long as the request. */
typedef struct {
    Route route;
    const char *path;
    Bytes steps;
    Bytes preset;    /* the name; its data is NULL on other routes */
    Bytes location;  /* the NAME/KEY after a preset */
    bool names_file; /* there or in the query */
} Address;

/* `rest` is what follows the route in `path`. */
Address address_split(const Exchange *exchange, Route route, bool is_preset, const char *path,
                      const char *rest);

/* Checks access, then fills in the exchange's request, and for a stored file its fetch and its caching. */
Status address_read(Exchange *exchange, const Address *address, Error *err);

#endif
