/* The routes that take an image: admission from the headers, then the job once the body or the stored file is
 * in. */
#ifndef SERVER_HTTP_IMAGES_H
#define SERVER_HTTP_IMAGES_H

#include "server/http/address.h"

/* Refuses what it can before a byte of the body is stored. */
Status images_admit(Exchange *exchange, const Address *address, Error *err);

void images_answer(Exchange *exchange);

#endif
