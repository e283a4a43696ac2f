/* Planning again after a step has surveyed the image. No program runs here; the test supplies the facts. */
#include "api/request_path.h"
#include "api/work.h"
#include "tests/unit/check.h"

#include <string.h>

enum { SIDE = 100 };

static double plan_round(Work *work)
{
    Error err;
    CHECK(!work_plan(work, false, &(DecodeOptions){1 << 20}, &err), "%s", err.detail);
    return work->program.work_ns;
}

int main(void)
{
    static uint8_t file[16 + SIDE * SIDE] = "P5\n100 100\n255\n";
    static Request request;
    static Work work;
    Error err;
    request_init(&request, ROUTE_FILTER);
    CHECK(!request_parse_path(&request, word_of("median:9/trim/invert"), &err), "%s", err.detail);
    work_init(&work, &request, &(Bytes){file, strlen((char *)file) + SIDE * SIDE});

    double survey_ns = plan_round(&work);
    work_unplan(&work);
    CHECK(plan_round(&work) == survey_ns, "a program that never ran was counted");
    Report *fact = work.program.entries[work.program.count - 1].node.fact;
    CHECK(fact && fact == work.awaited, "the program does not end with the survey");
    *fact = (Report){.plan_again = true, .found = {5, 6, 20, 10}};
    work_unplan(&work);

    double total_ns = plan_round(&work), own_ns = 0;
    for (int id = 0; id < work.program.count; id++)
        own_ns += work.program.entries[id].node.cost.work_ns;
    CHECK(!work.awaited && work.results[0].shape.width == 20, "the box that was found is not used");
    CHECK(total_ns > own_ns + 0.999 * survey_ns, "the first round does not count towards the limit");
    work_unplan(&work);
    request_release(&request);
    return 0;
}
