/* A warp takes 1024 pixels of a row, interleaved so that each of its loads and stores is of neighbours.
 * Decoding an instruction costs about as much as an addition in all 32 lanes. */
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

static __global__ void __launch_bounds__(WARP_LANES *MAX_BLOCK_ROWS, 8) calc_kernel(NodeIo io, Calc calc)
{
    int x = blockIdx.x * WARP_PIXELS + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    StackLevel *stack =
        (StackLevel *)dynamic_shared + threadIdx.y * calc.stack_depth * WARP_LANES + threadIdx.x;
    if (x < io.dst.shape.width && y < io.dst.shape.height)
        calc_span(&io, &calc, x, y, stack, WARP_LANES);
}

void calc_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Calc *calc = (const Calc *)params;
    NodeIo view = calc_view(*io, calc);
    int warp_bytes = WARP_LEVEL_BYTES * calc->stack_depth;
    int rows = warp_bytes * MAX_BLOCK_ROWS <= MAX_SHARED_BYTES ? MAX_BLOCK_ROWS : 1;
    launch(calc_kernel, dim3(div_up(view.dst.shape.width, WARP_PIXELS), div_up(view.dst.shape.height, rows)),
           dim3(WARP_LANES, rows), warp_bytes * rows, stream, view, *calc);
}
