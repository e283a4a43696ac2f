#include "api/archive.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "api/about.h"

/* POSIX's ustar header: the fields' offsets. */
enum { TAR_BLOCK = 512, TAR_MODE = 100, TAR_SIZE = 124, TAR_CHECKSUM = 148, TAR_TYPE = 156, TAR_MAGIC = 257 };

/* Either kind adds at most this much to a file, and no more at its end. */
enum { FILE_OVERHEAD = 2 * TAR_BLOCK };

typedef struct {
    uint8_t *end;
    char boundary[40]; /* empty for a tar file */
} Archive;

static size_t manifest_bytes(const Request *request)
{
    return (size_t)(request->output_count + 1) * (ABOUT_BYTES + request->part_count * ABOUT_PART_BYTES);
}

/* With room for all that is added, no file is written over before it has been moved. */
size_t archive_front_bytes(const Request *request)
{
    return request->route == ROUTE_MULTI
               ? manifest_bytes(request) + (size_t)(request->output_count + 2) * FILE_OVERHEAD
               : 0;
}

static void add_zeros(Archive *archive, size_t count)
{
    archive->end = (uint8_t *)memset(archive->end, 0, count) + count;
}

static void add_tar_header(Archive *archive, const char *name, size_t size)
{
    char *header = (char *)archive->end;
    add_zeros(archive, TAR_BLOCK);
    snprintf(header, TAR_MODE, "%s", name);
    for (int field = 0; field < 3; field++) /* the mode, the owner and the group */
        snprintf(header + TAR_MODE + 8 * field, 8, "%07o", field ? 0 : 0644);
    snprintf(header + TAR_SIZE, 12, "%011zo", size & 077777777777);
    snprintf(header + TAR_SIZE + 12, 12, "%011lo", (unsigned long)time(NULL) & 077777777777);
    memset(header + TAR_CHECKSUM, ' ', 8);
    header[TAR_TYPE] = '0';
    memcpy(header + TAR_MAGIC, "ustar\00000", sizeof "ustar\00000");
    unsigned checksum = 0;
    for (int i = 0; i < TAR_BLOCK; i++)
        checksum += (uint8_t)header[i];
    snprintf(header + TAR_CHECKSUM, 7, "%06o", checksum & 0777777);
}

static void add_file(Archive *archive, const char *name, const char *content_type, Bytes file)
{
    if (archive->boundary[0])
        archive->end += sprintf((char *)archive->end,
                                "--%s\r\nContent-Disposition: form-data; name=\"%s\"; filename=\"%s\"\r\n"
                                "Content-Type: %s\r\n\r\n",
                                archive->boundary, name, name, content_type);
    else
        add_tar_header(archive, name, file.size);
    archive->end = (uint8_t *)memmove(archive->end, file.data, file.size) + file.size;
    if (archive->boundary[0])
        archive->end = mempcpy(archive->end, "\r\n", 2);
    else
        add_zeros(archive, -file.size % TAR_BLOCK);
}

/* Random, so that no upload can be made to give a result that holds it. */
static void choose_boundary(Archive *archive)
{
    unsigned long long random[2];
    while (getrandom(random, sizeof random, 0) != sizeof random)
        continue;
    snprintf(archive->boundary, sizeof archive->boundary, "%016llx%016llx", random[0], random[1]);
}

Bytes archive_write(const Work *work, bool is_form, char content_type[ARCHIVE_TYPE_BYTES])
{
    const Request *request = work->request;
    uint8_t *start = work->task.program.place.host + work->task.program.reply_offset;
    Archive archive = {start};
    if (is_form)
        choose_boundary(&archive);
    snprintf(content_type, ARCHIVE_TYPE_BYTES, "%s%s",
             is_form ? "multipart/form-data; boundary=" : "application/x-tar", archive.boundary);

    Text manifest = {(char *)start + TAR_BLOCK, manifest_bytes(request)};
    about_manifest(work, &manifest);
    add_file(&archive, "manifest.json", "application/json", (Bytes){start + TAR_BLOCK, manifest.size});
    for (int i = 0; i < request->output_count; i++)
        add_file(&archive, request->outputs[i].name, work->results[i].content_type,
                 program_bytes(&work->task.program, work->results[i].bytes));
    if (is_form)
        archive.end += sprintf((char *)archive.end, "--%s--\r\n", archive.boundary);
    else
        add_zeros(&archive, FILE_OVERHEAD);
    return (Bytes){start, archive.end - start};
}
