/* A launch for each round. A block clusters its swatches in shared memory, and the last one to add them to
 * the whole ends the round. */
#include "kernels/passes/palette/fit.h"

#include "kernels/cuda/block.cuh"

enum { FIT_THREADS = COLORMAP_MAX };

static __global__ void survey_kernel(Image image, Fit fit, Fitting *fitting)
{
    int patch = blockIdx.x * blockDim.x + threadIdx.x;
    if (patch < fit.patch_count)
        fit_survey_patch(&image, &fit, fitting, patch);
}

static __device__ void cluster_merge(Cluster *whole, const Cluster &part)
{
    for (int c = 0; c < 4; c++)
        atomic_add_32(&whole->sums[c], part.sums[c]);
    atomic_add_32(&whole->weight, part.weight);
    atomic_add_32(&whole->translucent_weight, part.translucent_weight);
    atomic_add_64(&whole->error, part.error);
    atomic_max_64(&whole->worst, part.worst);
}

/* Leaves zeros, for the next round. */
static __device__ Cluster cluster_take(Cluster *whole)
{
    Cluster taken = {{},
                     __ldcg(&whole->weight),
                     __ldcg(&whole->translucent_weight),
                     __ldcg(&whole->error),
                     __ldcg(&whole->worst)};
    for (int c = 0; c < 4; c++)
        taken.sums[c] = __ldcg(&whole->sums[c]);
    *whole = {};
    return taken;
}

static __global__ __launch_bounds__(FIT_THREADS) void round_kernel(Fit fit, Fitting *fitting)
{
    __shared__ ToneSearch search;
    __shared__ Cluster clusters[COLORMAP_MAX];
    if (fit_is_exact(&fit, fitting))
        return;
    int own = threadIdx.x, count = fit_centre_count(fitting), at = blockIdx.x * FIT_THREADS + own;
    tone_search_set(&search, own, fitting->centres[own]);
    clusters[own] = {};
    __syncthreads();
    Swatch swatch = at < fit.patch_count * PATCH_SWATCHES ? fitting->swatches[at] : Swatch{};
    if (swatch.weight)
        cluster_add(clusters, swatch, tone_search_nearest(&search, 0, count, swatch.tone));
    __syncthreads();
    if (clusters[own].weight)
        cluster_merge(&fitting->clusters[own], clusters[own]);
    if (!block_arrives_last(&fitting->arrivals, gridDim.x))
        return;

    clusters[own] = cluster_take(&fitting->clusters[own]);
    __syncthreads();
    int added = __syncthreads_count(own < count &&
                                    cluster_settle(clusters, own, count, fit_room(&fit, fitting), fitting));
    if (own == 0) {
        fitting->centre_count = count + added;
        fitting->arrivals = 0;
    }
}

static __global__ __launch_bounds__(FIT_THREADS) void colormap_kernel(Fit fit, const Fitting *fitting,
                                                                      Colormap *map)
{
    __shared__ Rgba colours[COLORMAP_MAX];
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    Rgba colour;
    for (int i = threadIdx.x; i < FIT_CANDIDATES; i += FIT_THREADS)
        if (fit_candidate(&fit, fitting, i, &colour))
            colours[atomicAdd(&count, 1)] = colour;
    __syncthreads();
    if ((int)threadIdx.x < count)
        fit_place(&fit, fitting, colours, count, threadIdx.x, map);
}

void fit_palette_on_device(const NodeIo *io, const void *params, Stream *stream)
{
    const Fit &fit = *(const Fit *)params;
    Fitting *fitting = (Fitting *)io->scratch;
    stream_zero(stream, fitting, offsetof(Fitting, swatches));
    launch(survey_kernel, div_up(fit.patch_count, WARP_LANES), WARP_LANES, 0, stream, io->src, fit, fitting);
    for (int round = 0; round < fit.rounds; round++)
        launch(round_kernel, div_up(fit.patch_count * PATCH_SWATCHES, FIT_THREADS), FIT_THREADS, 0, stream,
               fit, fitting);
    launch(colormap_kernel, 1, FIT_THREADS, 0, stream, fit, fitting, (Colormap *)io->dst.pixels);
}
