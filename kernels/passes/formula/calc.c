#include "kernels/passes/formula/calc.h"

#include "kernels/cpu/vector.h"

enum { CALC_LANES = 128, CALC_LANE_STEP = 1 };
#include "kernels/passes/formula/interpreter.h"

LANES_FN void lanes_load(float *lanes, Image image, int channel, Span span)
{
    lanes_gather(lanes, image, channel, span);
}

LANES_FN void lanes_store(const float *lanes, Image image, int channel, Span span)
{
    lanes_scatter(lanes, image, channel, span);
}

VECTORISED __attribute__((flatten)) static void calc_on_host(const NodeIo *io, const void *params)
{
    const Calc calc = *(const Calc *)params;
    const NodeIo view = calc_view(*io, &calc);
    StackLevel stack[CALC_MAX_STACK] = {0};
    Error cancelled;
    for (int y = 0; y < view.dst.shape.height && !cancel_check(io->cancel, &cancelled); y++)
        for (int x = 0; x < view.dst.shape.width; x += CALC_LANES)
            calc_span(&view, &calc, (Span){x, y, view.dst.shape.width}, stack, 1);
}

const Kernel kernel_calc = {"calc", STAGE_FILTER, calc_on_host, ON_DEVICE(calc_on_device)};

static double ns_per_lane(Instruction instruction)
{
    static const double slow[CALC_END + 1] = {
        [CALC_HYPOT] = 2, [CALC_DIVIDE] = 0.3, [CALC_POW] = 9, [CALC_ATAN2] = 7, [CALC_SQRT] = 0.3,
        [CALC_EXP] = 3,   [CALC_LOG] = 4,      [CALC_SIN] = 5, [CALC_COS] = 5,   [CALC_END] = 1.5};
    return (instruction.source == FROM_IMAGE ? 1 : 0.2) + slow[instruction.op % CALC_REVERSED];
}

Status calc_append(Cursor *cursor, Node node, Calc calc, Error *err)
{
    const Instruction *code = (const Instruction *)plan_table(cursor, calc.code);
    double ns = 0;
    for (int at = 0, depth = 0; at < calc.length; at++) {
        depth += code[at].pushes - (code[at].source == FROM_STACK);
        calc.stack_depth = max_i32(calc.stack_depth, depth);
        ns += ns_per_lane(code[at]);
    }
    node.kernel = &kernel_calc;
    node.params = &calc;
    node.params_bytes = sizeof calc;
    int width = node.out.width * (calc.is_flat ? node.out.channels : 1);
    node.cost.work_ns = ns * (double)align_up(width, CALC_LANES) * node.out.height;
    return plan_append(cursor, &node, err);
}

Status calc_append_floats(Cursor *cursor, Error *err)
{
    static const Instruction copy[] = {{CALC_TAKE, FROM_IMAGE}, {CALC_END}};
    Calc calc = {.length = 2, .is_flat = true};
    Node node = {.out = cursor->out};
    node.out.sample = SAMPLE_F32;
    if (cursor->out.sample == SAMPLE_F32)
        return STATUS_OK;
    if (plan_add_table(cursor, sizeof copy, &calc.code, err))
        return err->status;
    memcpy(plan_table(cursor, calc.code), copy, sizeof copy);
    return calc_append(cursor, node, calc, err);
}
