#include "kernels/passes/palette/fit.h"

#include <string.h>

#include "kernels/cpu/vector.h"

enum { MIN_PATCH_SIDE = 2, SETTLING_ROUNDS = 3 };

Fit fit_of(Shape shape, int max_colours, bool cuts_alpha)
{
    Fit fit = {max_colours, cuts_alpha, .patch_side = MIN_PATCH_SIDE - 1, .rounds = SETTLING_ROUNDS};
    do {
        fit.patch_side++;
        fit.patches_across = div_up(shape.width, fit.patch_side);
        fit.patch_count = fit.patches_across * div_up(shape.height, fit.patch_side);
    } while (fit.patch_count > FIT_MAX_PATCHES);
    for (int count = 1; count < max_colours; count = fit_grown_count(count, max_colours))
        fit.rounds++;
    return fit;
}

VECTORISED void cpu_fit_survey(const Image *image, const Fit *fit, Fitting *fitting)
{
    memset(fitting, 0, offsetof(Fitting, swatches));
    for (int patch = 0; patch < fit->patch_count; patch++)
        fit_survey_patch(image, fit, fitting, patch);
}

/* Returns the swatches' mean distance from the centres that it began with. */
VECTORISED static uint32_t run_round(const Fit *fit, Fitting *fitting)
{
    ToneSearch search;
    int count = fit_centre_count(fitting);
    for (int i = 0; i < count; i++)
        tone_search_set(&search, i, fitting->centres[i]);
    memset(fitting->clusters, 0, sizeof fitting->clusters);
    uint32_t nearest = 0;
    Tone last = 0; /* no swatch with a weight is transparent */
    for (int i = 0; i < fit->patch_count * PATCH_SWATCHES; i++) {
        Swatch swatch = fitting->swatches[i];
        if (!swatch.weight)
            continue;
        if (swatch.tone != last)
            nearest = tone_search_nearest(&search, 0, count, last = swatch.tone);
        cluster_add(fitting->clusters, swatch, nearest);
    }
    uint64_t error = 0, weight = 1;
    fitting->centre_count = count;
    for (int i = 0; i < count; i++) {
        fitting->centre_count += cluster_settle(fitting->clusters, i, count, fit_room(fit, fitting), fitting);
        error += fitting->clusters[i].error;
        weight += fitting->clusters[i].weight;
    }
    return (uint32_t)(error / weight);
}

uint32_t cpu_fit_colormap(const Fit *fit, Fitting *fitting, const ColourSet *kept, Colormap *map)
{
    for (int i = 0; kept && i < SET_SLOTS; i++)
        if (kept->slots[i])
            census_add(fitting, fitting->centres[fitting->fixed_count++] = kept->slots[i]);
    fitting->centre_count = fitting->fixed_count;
    /* Kept colours give a head start, and make each round dear. */
    int rounds = fit_is_exact(fit, fitting)                ? 0
                 : fitting->fixed_count > COLORMAP_MAX / 4 ? fit->rounds / 2
                                                           : fit->rounds;
    uint32_t error = 0;
    while (rounds--)
        error = run_round(fit, fitting);
    Rgba colours[COLORMAP_MAX + 1];
    int count = 0;
    for (int i = 0; i < FIT_CANDIDATES; i++)
        count += fit_candidate(fit, fitting, i, &colours[count]);
    for (int i = 0; i < count; i++)
        fit_place(fit, fitting, colours, count, i, map);
    return error;
}

static void fit_palette_on_host(const NodeIo *io, const void *params)
{
    cpu_fit_survey(&io->src, params, (Fitting *)io->scratch);
    cpu_fit_colormap(params, (Fitting *)io->scratch, NULL, (Colormap *)io->dst.pixels);
}

const Kernel kernel_fit_palette = {"fit-palette", STAGE_FILTER, fit_palette_on_host,
                                   ON_DEVICE(fit_palette_on_device)};
