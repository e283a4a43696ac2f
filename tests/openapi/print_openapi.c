/* Prints what the server gives at /openapi.json, for `make openapi`. */
#include <stdio.h>
#include <stdlib.h>

#include "api/describe.h"

int main(void)
{
    char *text = describe_openapi();
    int failed = !text || fputs(text, stdout) == EOF || fflush(stdout);
    free(text);
    return failed;
}
