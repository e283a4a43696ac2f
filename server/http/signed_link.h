/* Signed links: addresses that end in expires=SECONDS&signature=HEX, or expires=never, and grant just what
 * they say. */
#ifndef SERVER_HTTP_SIGNED_LINK_H
#define SERVER_HTTP_SIGNED_LINK_H

#include "kernels/core/error.h"

#include <microhttpd.h>
#include <stdbool.h>
#include <stdint.h>

/* Whether an address, as it was sent, could decode to the text of another that means something else. */
bool signed_link_is_ambiguous(const char *target);

/* Whether the query has a signature, right or wrong. */
bool signed_link_is_offered(struct MHD_Connection *request);

/* `path` is decoded. Gives the link's last moment, as a Grant has it. */
Status signed_link_check(struct MHD_Connection *request, const char *path, bool is_ambiguous,
                         int64_t *expires, Error *err);

/* Whether a query key is one of the link's own two, and so no option. */
bool signed_link_owns(const char *key);

/* Overwrites whatever could be a signature in text that is bound for the log. */
void signed_link_mask(char *text);

#endif
