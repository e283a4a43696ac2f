/* The formulas of a calc step: parsed, planned on several layouts, and run by the CPU. */
#include <math.h>
#include <stdlib.h>

#include "api/step_reader.h"
#include "kernels/core/sample.h"
#include "tests/fuzz/properties.h"
#include "tests/unit/plans.h"

static void check_run(Request *request, Shape shape)
{
    static _Alignas(IMAGE_ROW_ALIGN) const uint8_t black[256];
    Program program;
    Error err = {0};
    Cursor cursor = plan_without_pixels(&program, shape, 1 << 10), part = plan_beside(&cursor, shape);
    program.entries[cursor.image].borrowed = program.entries[part.image].borrowed = black;
    Status status = plan_steps(request, &cursor, &part, &err);
    if (status != STATUS_OK) {
        check_refusal(status, &err);
    } else {
        REQUIRE(!program_lay_out(&program, 0, &err));
        program.place = (Place){malloc(program.need.host_bytes), malloc(program.need.slot_bytes)};
        NodeIo io = program_io(&program, cursor.image);
        const Node *node = &program.entries[cursor.image].node;
        io.tables = program.tables;
        node->kernel->on_host(&io, node->params);
        for (int i = 0; i < shape.width * cursor.out.channels; i++)
            REQUIRE(isfinite(sample_number(&io.dst, i, 0)));
        free(program.place.host);
        free(program.place.slot);
    }
    program_release(&program);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Request request;
    StepReader reader;
    Error err = {0};
    request_init(&request, ROUTE_FILTER);
    REQUIRE(!step_begin(&reader, &request, word_of("calc"), &err));
    Status status = step_end(&reader, step_add_positional(&reader, (Bytes){data, size}, &err), &err);
    if (status != STATUS_OK)
        check_refusal(status, &err);
    for (int channels = 1; status == STATUS_OK && channels <= 4; channels++)
        check_run(&request, (Shape){3, 2, channels, (SampleType)((size + channels) % 3)});
    request_release(&request);
    return 0;
}
