#include "server/process/text_file.h"

#include "api/words.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

Status text_file_read(TextFile *file, const char *kind, const char *path, Error *err)
{
    FILE *stream = fopen(path, "re");
    size_t size = stream ? fread(file->text, 1, TEXT_FILE_MAX_BYTES + 1, stream) : 0;
    int cause = !stream || ferror(stream) ? errno : 0;
    if (stream)
        fclose(stream);
    if (cause)
        return error_set(err, STATUS_BAD_REQUEST, "cannot read the %s file %s: %s", kind, path,
                         strerror(cause));
    if (size > TEXT_FILE_MAX_BYTES)
        return error_set(err, STATUS_BAD_REQUEST, "the %s file %s is over %d bytes long", kind, path,
                         TEXT_FILE_MAX_BYTES);
    if (strlen(file->text) < size)
        return error_set(err, STATUS_BAD_REQUEST,
                         "the %s file %s holds zero bytes, as UTF-16 text does; save it as UTF-8", kind,
                         path);
    size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    file->rest = file->text + (strncmp(file->text, BYTE_ORDER_MARK, mark_bytes) ? 0 : mark_bytes);
    return STATUS_OK;
}

bool text_file_next(TextFile *file, Bytes *line)
{
    *line = (Bytes){0};
    while (file->rest && !line->size)
        *line = word_trim(word_of(strsep(&file->rest, "\r\n")));
    return line->size > 0;
}
