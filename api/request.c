#include "api/request.h"

#include <stdlib.h>
#include <string.h>

const char *const route_names[ROUTE_COUNT] = {"filter", "stats", "blobs", "hog", "multi", "info"};

void request_init(Request *request, Route route)
{
    memset(request, 0, offsetof(Request, outputs));
    request->route = route;
    if (route < ROUTE_MULTI)
        request->outputs[request->output_count++] = (Output){.kind = route};
}

static void release_steps(Step *steps, int count)
{
    for (int i = 0; i < count; i++)
        for (Value *value = steps[i].args; value < steps[i].args + OP_MAX_PARAMS; value++) {
            free(value->list);
            free(value->text);
            free(value->formulas);
        }
}

void request_drop_outputs(Request *request)
{
    for (; request->output_count; request->output_count--) {
        Output *output = &request->outputs[request->output_count - 1];
        release_steps(output->steps, output->step_count);
        free(output->steps);
    }
}

void request_release(Request *request)
{
    /* A step that was refused lies behind those that count. */
    release_steps(request->steps, min_i32(request->step_count + 1, PLAN_MAX_STEPS));
    request->step_count = 0;
    request->steps[0] = (Step){0};
    request_drop_outputs(request);
}
