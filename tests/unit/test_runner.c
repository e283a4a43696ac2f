/* The runner's loops: how often a request is planned, and what counts towards its work. */
#include "api/frames.h"
#include "api/names.h"
#include "api/options.h"
#include "api/request_path.h"
#include "tests/unit/check.h"

#include <string.h>

enum { SIDE = 100, MEMORY_BYTES = 4 << 20 };

static _Alignas(256) uint8_t host[MEMORY_BYTES], slot[MEMORY_BYTES];
static Request request;
static Work work;
static Status (*plan_work)(Task *task, Error *err);
static int plans, admissions;

static Status count_plan(Task *task, Error *err)
{
    plans++;
    return plan_work(task, err);
}

static Status count_admission(Lender *lender, Task *task, Need need, Error *err)
{
    (void)lender, (void)task, (void)err;
    CHECK(need.host_bytes <= MEMORY_BYTES && need.slot_bytes <= MEMORY_BYTES,
          "the test's memory is too small");
    admissions++;
    return STATUS_OK;
}

/* The work is left with its last program. */
static void run(const char *steps, bool takes_all_frames, Bytes file)
{
    Error err;
    if (work.request)
        task_unplan(&work.task);
    request_release(&request);
    request_init(&request, ROUTE_FILTER);
    CHECK(!request_parse_path(&request, word_of(steps), &err) && !names_resolve(&request, &err), "%s",
          err.detail);
    options_set(request.options, ROUTE_FILTER, word_of("format"), word_of("tiff"), &err);
    if (takes_all_frames)
        options_set(request.options, ROUTE_FILTER, word_of("frames"), word_of("all"), &err);
    work_init(&work, &request, &file);
    plan_work = work.task.plan;
    work.task.plan = count_plan;
    plans = admissions = 0;
    Lender lender = {&backend_cpu, {1 << 20, 90e9}, NEED_UNBOUNDED, count_admission, .place = {host, slot}};
    CHECK(!frames_run(&work, &lender, &err), "%s: %s", steps, err.detail);
}

static void test_survey(void)
{
    static uint8_t file[16 + SIDE * SIDE] = "P5\n100 100\n255\n";
    size_t header_bytes = strlen((char *)file);
    for (int y = 30; y < 40; y++)
        memset(file + header_bytes + y * SIDE + 20, 255, 50);
    run("dilate:3/trim/invert", false, (Bytes){file, header_bytes + SIDE * SIDE});
    CHECK(plans == 2 && work.results[0].shape.width == 52, "%d plans, a width of %d", plans,
          work.results[0].shape.width);
    const Program *program = &work.task.program;
    double own_ns = 0;
    for (int id = 0; id < program->count; id++)
        own_ns += program->entries[id].node.cost.work_ns;
    CHECK(work.task.surveys_ns > SIDE * SIDE && program->work_ns > own_ns + 0.999 * work.task.surveys_ns,
          "the survey does not count towards the limit");
}

static void test_frames_share_a_program(void)
{
    enum { FRAMES = 20 };
    static const char head[] = "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\0\0", frame[] = ",\0\0\0\0\1\0\1\0\0\2\2D\1";
    static uint8_t gif[sizeof head + FRAMES * sizeof frame], tiff[1 << 16];
    uint8_t *end = mempcpy(gif, head, sizeof head - 1);
    for (int i = 0; i < FRAMES; i++)
        end = mempcpy(end, frame, sizeof frame);
    *end = ';';
    /* Once for the limits, and once with room for the whole file. */
    run("gamma:2/resize:8x8", true, (Bytes){gif, sizeof gif});
    CHECK(plans == 2 && admissions == FRAMES && work.writer.written == FRAMES, "%d plans for a canvas",
          plans);
    Bytes pages = program_bytes(&work.task.program, work.results[0].bytes);
    CHECK(pages.size <= sizeof tiff, "%zu bytes", pages.size);
    run("gamma:2", true, (Bytes){memcpy(tiff, pages.data, pages.size), pages.size});
    CHECK(plans == 2 && work.writer.written == FRAMES, "%d plans for pages of one size", plans);
}

int main(void)
{
    test_survey();
    test_frames_share_a_program();
    task_unplan(&work.task);
    request_release(&request);
    return 0;
}
