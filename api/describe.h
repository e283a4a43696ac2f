/* The service's description of itself, generated from the operation tables. The caller frees the text;
 * NULL means no memory. */
#ifndef API_DESCRIBE_H
#define API_DESCRIBE_H

char *describe_ops(void);
char *describe_openapi(void);

#endif
