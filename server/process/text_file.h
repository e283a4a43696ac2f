/* A file of settings, one a line, as editors save it: with any line ends, and perhaps a byte order mark. */
#ifndef SERVER_PROCESS_TEXT_FILE_H
#define SERVER_PROCESS_TEXT_FILE_H

#include "kernels/core/error.h"
#include "kernels/core/image.h"

enum { TEXT_FILE_MAX_BYTES = 1 << 20 };

typedef struct {
    char text[TEXT_FILE_MAX_BYTES + 2]; /* with room to notice a longer one, and for a final NUL */
    char *rest;
} TextFile;

/* `file` starts zeroed. `kind` names it in an error, as in "token". */
Status text_file_read(TextFile *file, const char *kind, const char *path, Error *err);

/* The next line that is not blank, trimmed; it lies in `file`. False after the last. */
bool text_file_next(TextFile *file, Bytes *line);

#endif
