/* The most that any server on libmicrohttpd could do: it drops each upload as it arrives, and answers with as
 * many prepared bytes as the path's last part says. It is set up as server/http/http.c sets up filterd. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTION_MEMORY_BYTES = 128 << 10 };

static char answer[64 << 20];

static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_bytes, void **is_begun)
{
    (void)unused, (void)method, (void)version, (void)piece;
    if (!*is_begun || *piece_bytes) {
        *is_begun = answer;
        *piece_bytes = 0;
        return MHD_YES;
    }
    size_t size = strtoul(strrchr(path, '/') + 1, NULL, 10) % sizeof answer;
    struct MHD_Response *response = MHD_create_response_from_buffer(size, answer, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return result;
}

int main(int argc, char **argv)
{
    memset(answer, 1, sizeof answer); /* Untouched pages would all be one. */
    struct sockaddr_in address = {AF_INET, htons(strtol(argv[argc - 1], NULL, 10)), {htonl(INADDR_LOOPBACK)}};
    if (MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL,
                         on_request, NULL, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                         (size_t)CONNECTION_MEMORY_BYTES, MHD_OPTION_END))
        pause();
    fputs("cannot listen; usage: bench-http --port N\n", stderr);
    return EXIT_FAILURE;
}
