/* Sending an answer, with the headers that every answer has. */
#ifndef SERVER_HTTP_RESPOND_H
#define SERVER_HTTP_RESPOND_H

#include "server/http/exchange.h"

enum { ANSWER_MAX_HEADERS = 20 };

typedef struct {
    const char *name, *value;
} Header;

typedef struct {
    unsigned status;
    Bytes body;
    bool is_lasting;                    /* the body outlives the exchange, so it is sent from where it lies */
    Header headers[ANSWER_MAX_HEADERS]; /* up to the first without a name; one without a value is left out */
} Answer;

/* Only with the headers or after the whole body. */
void respond(Exchange *exchange, Answer *answer);

/* Sends exchange->error, likewise. */
void respond_problem(Exchange *exchange);

/* Sends exchange->error in the middle of the body, where libmicrohttpd cannot, and ends the connection. */
void respond_interrupt(Exchange *exchange);

#endif
