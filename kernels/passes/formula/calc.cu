/* A warp takes 1024 pixels of a row, interleaved so that each of its loads and stores is of neighbours. A
 * flat Calc has a kernel of its own, whose threads move runs of four samples. */
#include "kernels/cuda/launch.cuh"
#include "kernels/passes/formula/calc.h"

enum { CALC_LANES = 32, CALC_LANE_STEP = WARP_LANES };
#include "kernels/passes/formula/interpreter.h"

enum {
    WARP_PIXELS = CALC_LANES * WARP_LANES,
    WARP_LEVEL_BYTES = sizeof(StackLevel) * WARP_LANES,
    MAX_BLOCK_ROWS = 2
};
static_assert(WARP_LEVEL_BYTES * (int)CALC_MAX_STACK <= MAX_SHARED_BYTES);

enum { RUN = 4, RUN_STEP = RUN * WARP_LANES };

/* A row's padding holds the rest of its last run. */
template <typename Sample>
struct alignas(RUN * sizeof(Sample)) Run {
    Sample at[RUN];
};

template <typename Sample>
LANES_FN void load_runs(float *lanes, const Image &image, Span span)
{
    const Run<Sample> *first = (const Run<Sample> *)((const Sample *)image_row(&image, span.y) + span.x);
    Run<Sample> runs[CALC_LANES / RUN];
#pragma unroll
    for (int r = 0; r < CALC_LANES / RUN; r++)
        runs[r] = first[r * RUN_STEP < span.width - span.x ? r * WARP_LANES : 0];
    EACH_LANE (i)
        lanes[i] = (float)runs[i / RUN].at[i % RUN];
}

template <typename Sample, SampleType SAMPLE>
LANES_FN void store_runs(const float *lanes, const Image &image, Span span)
{
    Run<Sample> *first = (Run<Sample> *)((Sample *)image_row(&image, span.y) + span.x);
#pragma unroll
    for (int r = 0; r < CALC_LANES / RUN; r++) {
        Run<Sample> run;
        Image row = {(uint8_t *)run.at, 0, {RUN, 1, 1, SAMPLE}};
#pragma unroll
        for (int i = 0; i < RUN; i++)
            number_store(&row, i, lanes[r * RUN + i]);
        if (r * RUN_STEP < span.width - span.x)
            first[r * WARP_LANES] = run;
    }
}

LANES_FN void lanes_load(float *lanes, Image image, int channel, Span span)
{
    if (!span.is_in_runs)
        lanes_gather(lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U8)
        load_runs<uint8_t>(lanes, image, span);
    else if (image.shape.sample == SAMPLE_U16)
        load_runs<uint16_t>(lanes, image, span);
    else
        load_runs<float>(lanes, image, span);
}

LANES_FN void lanes_store(const float *lanes, Image image, int channel, Span span)
{
    if (!span.is_in_runs)
        lanes_scatter(lanes, image, channel, span);
    else if (image.shape.sample == SAMPLE_U8)
        store_runs<uint8_t, SAMPLE_U8>(lanes, image, span);
    else if (image.shape.sample == SAMPLE_U16)
        store_runs<uint16_t, SAMPLE_U16>(lanes, image, span);
    else
        store_runs<float, SAMPLE_F32>(lanes, image, span);
}

template <bool IS_FLAT>
static __global__ void __launch_bounds__(WARP_LANES *MAX_BLOCK_ROWS, 8) calc_kernel(NodeIo io, Calc calc)
{
    int x = blockIdx.x * WARP_PIXELS + threadIdx.x * (IS_FLAT ? RUN : 1),
        y = blockIdx.y * blockDim.y + threadIdx.y;
    StackLevel *stack =
        (StackLevel *)dynamic_shared + threadIdx.y * calc.stack_depth * WARP_LANES + threadIdx.x;
    if (x < io.dst.shape.width && y < io.dst.shape.height)
        calc_span(&io, &calc, Span{x, y, io.dst.shape.width, IS_FLAT}, stack, WARP_LANES);
}

void calc_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Calc *calc = (const Calc *)params;
    NodeIo view = calc_view(*io, calc);
    int warp_bytes = WARP_LEVEL_BYTES * calc->stack_depth;
    int rows = warp_bytes * MAX_BLOCK_ROWS <= MAX_SHARED_BYTES ? MAX_BLOCK_ROWS : 1;
    launch(calc->is_flat ? calc_kernel<true> : calc_kernel<false>,
           dim3(div_up(view.dst.shape.width, WARP_PIXELS), div_up(view.dst.shape.height, rows)),
           dim3(WARP_LANES, rows), warp_bytes * rows, stream, view, *calc);
}
