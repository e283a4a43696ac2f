/* Undoes PNG's row filters. A byte needs the same byte of the pixels to its left, above and above left. So
 * each byte of a pixel makes a plane, and each plane is a wavefront: a warp takes a band of its rows, and
 * each lane runs along one of them, a pixel behind the lane above. A band follows the one above by two tiles,
 * and waits only for a warp that took its ticket earlier, which is therefore running or done. */
#include "kernels/codecs/png/decode.cuh"

#include "kernels/codecs/png/stream.h"

enum { TILE_COLUMNS = WARP_LANES, TILE_WORDS = TILE_COLUMNS / 4 };
constexpr uint16_t PUBLISHED = 1 << 8; /* shares a word with its byte, so no fence is needed */

/* Row r holds the columns from r before the tile's first. An odd width puts the rows in different banks. */
typedef uint32_t SkewedTile[WAVEFRONT_ROWS][TILE_WORDS + 1];

/* A lane's progress along its row. The lanes' filters differ, and a branch would lengthen every step. */
struct Row {
    int filter, left, up;

    __device__ __forceinline__ int step(int residual, int next_up)
    {
        int corner = up;
        up = next_up;
        int to_left = abs(up - corner), to_up = abs(left - corner), to_corner = abs(left + up - 2 * corner);
        int paeth = min(to_left, to_up) > to_corner ? corner : to_left <= to_up ? left : up;
        int left_halves = filter == FILTER_SUB ? 2 : filter == FILTER_AVERAGE;
        int up_halves = filter == FILTER_UP ? 2 : filter == FILTER_AVERAGE;
        int linear = (left * left_halves + up * up_halves) >> 1;
        return left = (residual + (filter == FILTER_PAETH ? paeth : linear)) & 255;
    }

    /* Lane i brings the byte above the band in the tile's column i. */
    __device__ __forceinline__ void unfilter(uint32_t *words, int above)
    {
#pragma unroll
        for (int w = 0; w < TILE_WORDS; w++) {
            uint32_t residuals = words[w], bytes = 0;
#pragma unroll
            for (int i = 0; i < 4; i++) {
                int from_band = __shfl_sync(ALL_LANES, above, 4 * w + i);
                int from_lane = __shfl_up_sync(ALL_LANES, left, 1);
                bytes |= (uint32_t)step(residuals >> 8 * i & 255, threadIdx.x ? from_lane : from_band)
                         << 8 * i;
            }
            words[w] = bytes;
        }
    }
};

/* Moves tiles between memory and the warp. A lane takes the tile's column that meets row 0 at `column`. */
struct Band {
    const DeviceRows &rows;
    const Image &dst;
    int top, columns;

    /* A bit for each row in which the lane's column is inside the image. */
    __device__ __forceinline__ uint32_t held_rows(int column) const
    {
        return (uint32_t)(bits_below(min(column + 1, rows.height - top)) & ~bits_below(column + 1 - columns));
    }

    __device__ __forceinline__ void load(const uint8_t *filtered, int plane, int column, int *bytes) const
    {
        int pixel_bytes = rows.row_bytes / columns, pitch = rows.row_bytes + 1;
        int in_pixel = rows.depth == 16 ? plane << (1 - rows.kept) : plane;
        int at = top * pitch + 1 + column * pixel_bytes + in_pixel;
        uint32_t held = held_rows(column);
#pragma unroll
        for (int row = 0; row < WAVEFRONT_ROWS; row++, at += pitch - pixel_bytes)
            bytes[row] = held >> row & 1 ? __ldg(filtered + at) : 0;
    }

    /* PNG's 16-bit samples have their high byte first, and an image's their low. */
    __device__ __forceinline__ void store(const SkewedTile &tile, int plane, int column) const
    {
        int pixel_bytes = dst.shape.channels << rows.kept;
        size_t at = top * dst.stride + column * pixel_bytes + (plane ^ rows.kept);
        uint32_t held = held_rows(column);
#pragma unroll
        for (int row = 0; row < WAVEFRONT_ROWS; row++, at += dst.stride - pixel_bytes)
            if (held >> row & 1)
                dst.pixels[at] = ((const uint8_t *)tile[row])[threadIdx.x];
    }

    __device__ __forceinline__ void store_colours(const SkewedTile &tile, const uint32_t *palette,
                                                  int column) const
    {
        for (uint32_t held = held_rows(column); held; held &= held - 1) {
            int row = lowest_one(held), indices = ((const uint8_t *)tile[row])[threadIdx.x];
            for (int shift = 8 - rows.depth, x = (column - row) * (8 / rows.depth);
                 shift >= 0 && x < dst.shape.width; shift -= rows.depth, x++) {
                uint32_t colour = palette[indices >> shift & ((1 << rows.depth) - 1)];
#pragma unroll
                for (int c = 0; c < 4; c++)
                    if (c < dst.shape.channels)
                        image_row(&dst, top + row)[x * dst.shape.channels + c] = (uint8_t)(colour >> 8 * c);
            }
        }
    }
};

static __global__ __launch_bounds__(WARP_LANES) void unfilter_kernel(const __grid_constant__ InflateJob job,
                                                                     const __grid_constant__ DeviceRows rows,
                                                                     const __grid_constant__ Image dst)
{
    __shared__ SkewedTile tile;
    __shared__ uint32_t palette[256];
    if (!job.counters->is_chained)
        return;
    int lane = threadIdx.x, planes = png_filter_planes(&rows);
    int ticket = __shfl_sync(ALL_LANES, lane ? 0 : atomicAdd(&job.counters->band_tickets, 1u), 0);
    for (int i = lane; rows.has_palette && i < 256; i += WARP_LANES) {
        const uint8_t *rgba = rows.palette[i];
        uint32_t second = rgba[dst.shape.channels == 2 ? 3 : 1];
        palette[i] = rgba[0] | second << 8 | rgba[2] << 16 | (uint32_t)rgba[3] << 24;
    }
    Band band = {rows, dst, ticket / planes * WAVEFRONT_ROWS, png_filter_columns(&rows)};
    int plane = ticket % planes, y = band.top + lane;
    Row row = {y < rows.height ? job.out[y * (rows.row_bytes + 1)] : (int)FILTER_NONE};
    if (row.filter >= FILTER_COUNT)
        *job.is_irregular = 1;
    bool looks_above = __shfl_sync(ALL_LANES, row.filter, 0) > FILTER_SUB && band.top > 0;
    volatile uint16_t *edge = job.edges + ticket * band.columns;

    int residuals[WAVEFRONT_ROWS];
    band.load(job.out, plane, lane, residuals);
    for (int column = lane; column - lane < band.columns + WAVEFRONT_ROWS - 1; column += TILE_COLUMNS) {
#pragma unroll
        for (int i = 0; i < WAVEFRONT_ROWS; i++)
            ((uint8_t *)tile[i])[lane] = (uint8_t)residuals[i];
        band.load(job.out, plane, column + TILE_COLUMNS, residuals);
        int above = 0;
        while (looks_above && column < band.columns &&
               !((above = edge[column - planes * band.columns]) & PUBLISHED))
            __nanosleep(100);
        __syncwarp();
        row.unfilter(tile[lane], above & 255);
        __syncwarp();
        if (band.held_rows(column) >> (WAVEFRONT_ROWS - 1))
            edge[column - (WAVEFRONT_ROWS - 1)] = PUBLISHED | ((uint8_t *)tile[WAVEFRONT_ROWS - 1])[lane];
        if (rows.has_palette)
            band.store_colours(tile, palette, column);
        else
            band.store(tile, plane, column);
    }
}

void cuda_png_unfilter(const InflateJob *job, const DeviceRows *rows, const Image *dst, Stream *stream)
{
    launch(unfilter_kernel, div_up(rows->height, WAVEFRONT_ROWS) * png_filter_planes(rows), WARP_LANES, 0,
           stream, *job, *rows, *dst);
}
