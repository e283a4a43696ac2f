#include "server/intake/folder.h"

#include "server/process/log.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
    FILE_FLAGS = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, /* a pipe would block without the last */
    MAX_RENAME_RACES = 8,
    PIECE_BYTES = 64 << 10,
};

static bool lacks_openat2;

/* The kernel follows links, but none that is absolute or leaves the folder. */
static int open_beneath(int folder, const char *key, int flags)
{
    struct open_how how = {.flags = flags, .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
    int file, tries = 0;
    do
        file = (int)syscall(SYS_openat2, folder, key, &how, sizeof how);
    while (file < 0 && errno == EAGAIN && ++tries < MAX_RENAME_RACES);
    return file;
}

/* No part of a key is "..", so without links the way leads only down. Takes over `folder`. */
static int open_without_links(int folder, const char *key)
{
    char parts[FETCH_MAX_KEY_BYTES + 1], *rest = parts;
    snprintf(parts, sizeof parts, "%s", key);
    while (rest && folder >= 0) {
        const char *part = strsep(&rest, "/");
        int next = openat(folder, part, O_NOFOLLOW | (rest ? FOLDER_FLAGS : FILE_FLAGS));
        close(folder);
        folder = next;
    }
    return folder;
}

Status folder_check(const char *folder, Error *err)
{
    int root = open(folder, FOLDER_FLAGS);
    if (root < 0 || access(folder, X_OK) != 0) {
        error_set(err, STATUS_BAD_REQUEST, "cannot use the folder %s: %s", folder, strerror(errno));
    } else {
        int probe = open_beneath(root, ".", FOLDER_FLAGS);
        lacks_openat2 = probe < 0;
        if (lacks_openat2)
            log_message("warning", "this system lacks openat2, so no link is followed in %s", folder);
        else
            close(probe);
        err->status = STATUS_OK;
    }
    if (root >= 0)
        close(root);
    return err->status;
}

static Status refuse_as_unreadable(Fetch *fetch, const char *cause, Error *err)
{
    snprintf(fetch->cause, sizeof fetch->cause, "%s", cause);
    return error_set(err, STATUS_BAD_ORIGIN,
                     "the source's folder could not be read; the server's log says why");
}

/* The folder is opened anew each time, so that it may be replaced or mounted again. */
static Status open_file(const char *folder, Fetch *fetch, int *file, Error *err)
{
    int root = open(folder, FOLDER_FLAGS);
    if (root < 0)
        return refuse_as_unreadable(fetch, strerror(errno), err);
    *file = lacks_openat2 ? open_without_links(root, fetch->key) : open_beneath(root, fetch->key, FILE_FLAGS);
    int cause = errno;
    if (!lacks_openat2)
        close(root);
    if (*file >= 0)
        return STATUS_OK;
    if (cause == EXDEV)
        snprintf(fetch->cause, sizeof fetch->cause, "a link is absolute, or leads out of the folder");
    bool is_missing = cause == ENOENT || cause == ENOTDIR || cause == ENAMETOOLONG || cause == EXDEV ||
                      cause == ELOOP || cause == ENXIO /* a socket */;
    return is_missing ? fetch_refuse_as_missing(err) : refuse_as_unreadable(fetch, strerror(cause), err);
}

/* Not straight into the block: a GPU is slow to copy bytes that lie modified in a core's cache. */
static Status read_whole(int file, size_t size_bytes, Fetch *fetch, Upload *body, Error *err)
{
    uint8_t piece[PIECE_BYTES];
    body->declared_bytes = size_bytes;
    if (upload_reserve(body, size_bytes, err))
        return err->status;
    while (body->size < size_bytes) {
        ssize_t count = read(file, piece, min_size(sizeof piece, size_bytes - body->size));
        if (count <= 0)
            return refuse_as_unreadable(fetch, count ? strerror(errno) : "the file shrank as it was read",
                                        err);
        if (upload_append(body, (Bytes){piece, count}, err))
            return err->status;
    }
    return STATUS_OK;
}

Status folder_fetch(const char *folder, Fetch *fetch, Upload *body, Error *err)
{
    int file = -1;
    if (open_file(folder, fetch, &file, err))
        return err->status;
    struct stat facts;
    Status status =
        fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) ? STATUS_OK : fetch_refuse_as_missing(err);
    if (!status)
        snprintf(fetch->validator, sizeof fetch->validator, "%lld %lld.%09ld", (long long)facts.st_size,
                 (long long)facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec);
    if (!status && body)
        status = read_whole(file, facts.st_size, fetch, body, err);
    close(file);
    return status;
}
