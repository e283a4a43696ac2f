/* Works out a conversion's integers and tables. */
#include "kernels/codecs/coded_colour.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum { MATRIX_YCGCO = 8, MATRIX_FROM_PRIMARIES = 12, PRIMARIES_BT709 = 1, PRIMARIES_BT2020 = 9 };
enum { PRIMARIES_DCI_P3 = 11, PRIMARIES_DISPLAY_P3 = 12 };

/* In cd/m2: diffuse white by ITU-R BT.2408, and the peak of HLG's reference display and of most PQ masters.
 */
static const double WHITE_NITS = 203, PEAK_NITS = 1000;

static ToneTables pq_tables, hlg_tables;

/* ITU-R BT.2100, table 4. */
static double pq_nits(double signal)
{
    double power = pow(signal, 1 / 78.84375);
    return 10000 * pow(fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125);
}

/* ITU-R BT.2100, table 5. */
static double hlg_scene_light(double signal)
{
    return signal <= 0.5 ? signal * signal / 3 : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

/* Light up to half of diffuse white is kept. Above that, Reinhard's curve bends the peak down to 1. */
static double compression(double light)
{
    const double knee = 0.5, peak = (PEAK_NITS / WHITE_NITS - knee) / (1 - knee);
    if (light <= knee)
        return 1;
    double excess = fmin((light - knee) / (1 - knee), peak);
    return (knee + (1 - knee) * excess * (1 + excess / (peak * peak)) / (1 + excess)) / light;
}

static void fill_tables(void)
{
    enum { SIGNALS = 1 << TONE_SIGNAL_BITS, STEPS = 1 << (16 - TONE_STEP_BITS) };
    for (int i = 0; i < SIGNALS; i++) {
        double signal = i / (SIGNALS - 1.0), pq = pq_nits(signal) / WHITE_NITS;
        pq_tables.light[i] = (uint32_t)lround(pq * (1 << TONE_LIGHT_BITS));
        pq_tables.gain[i] = (uint16_t)lround(65535 * compression(pq));
        /* HLG's system gamma of 1.2 is taken from the largest channel, so that it joins the gain. */
        double scene = hlg_scene_light(signal), hlg = scene * PEAK_NITS / WHITE_NITS, gamma = pow(scene, 0.2);
        hlg_tables.light[i] = (uint32_t)lround(hlg * (1 << TONE_LIGHT_BITS));
        hlg_tables.gain[i] = (uint16_t)lround(65535 * gamma * compression(hlg * gamma));
    }
    for (int i = 0; i <= STEPS; i++) {
        double light = (double)i / STEPS;
        double coded = light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055;
        pq_tables.srgb[i] = hlg_tables.srgb[i] = (uint16_t)lround(65535 * coded);
    }
}

static void set_tone_mapping(YuvConversion *conversion, ColourCodes codes)
{
    /* In linear light. Each row sums to 1 << TONE_GAMUT_BITS, so that grey stays grey. */
    static const int32_t from_bt709[3][3] = {{4096, 0, 0}, {0, 4096, 0}, {0, 0, 4096}};
    static const int32_t from_p3[3][3] = {{5017, -921, 0}, {-172, 4268, 0}, {-80, -322, 4498}};
    static const int32_t from_bt2020[3][3] = {{6801, -2407, -298}, {-510, 4640, -34}, {-74, -412, 4582}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    bool is_p3 = codes.primaries == PRIMARIES_DCI_P3 || codes.primaries == PRIMARIES_DISPLAY_P3;
    memcpy(conversion->gamut,
           codes.primaries == PRIMARIES_BT709 ? from_bt709
           : is_p3                            ? from_p3
                                              : from_bt2020,
           sizeof conversion->gamut);
    conversion->tone = codes.transfer == CODED_TRANSFER_PQ ? &pq_tables : &hlg_tables;
    conversion->signal_bits = TONE_SIGNAL_BITS;
}

bool yuv_knows_matrix(int matrix)
{
    return matrix <= 10 || matrix == MATRIX_FROM_PRIMARIES || matrix > 17;
}

typedef struct {
    double red, blue;
} LumaShares;

/* H.273, table 4. BT.601 stands in where the matrix is not stated, as in libavif and libheif. */
static LumaShares luma_shares(ColourCodes codes)
{
    if (codes.matrix == MATRIX_FROM_PRIMARIES && codes.primaries == PRIMARIES_DISPLAY_P3)
        return (LumaShares){0.2290, 0.0793};
    /* BT.709, BT.601 and BT.2020 have the same numbers as primaries and as matrices. */
    switch (codes.matrix == MATRIX_FROM_PRIMARIES ? codes.primaries : codes.matrix) {
    case 1:
        return (LumaShares){0.2126, 0.0722};
    case 4:
        return (LumaShares){0.30, 0.11};
    case 7:
        return (LumaShares){0.212, 0.087};
    case 9:
    case 10:
        return (LumaShares){0.2627, 0.0593};
    default:
        return (LumaShares){0.299, 0.114};
    }
}

YuvConversion yuv_conversion(ColourCodes codes, YuvFormat format, int out_bits)
{
    YuvConversion conversion = {.signal_bits = out_bits, .out_bits = out_bits};
    if (colour_is_hdr(codes))
        set_tone_mapping(&conversion, codes);

    static const double identity[3][3] = {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}};
    static const double ycgco[3][3] = {{1, -1, 1}, {1, 1, 0}, {1, -1, -1}};
    LumaShares k = luma_shares(codes);
    double red = 2 * (1 - k.red), blue = 2 * (1 - k.blue), green = 1 - k.red - k.blue;
    const double ycbcr[3][3] = {{1, 0, red}, {1, -blue * k.blue / green, -red * k.red / green}, {1, blue, 0}};
    bool is_rgb = format.chroma_bits && codes.matrix == MATRIX_IDENTITY;
    const double(*matrix)[3] = is_rgb ? identity : codes.matrix == MATRIX_YCGCO ? ycgco : ycbcr;

    double white = ((1 << conversion.signal_bits) - 1) << (YUV_SUM_BITS - conversion.signal_bits);
    for (int plane = 0; plane < (format.chroma_bits ? 3 : 1); plane++) {
        int bits = plane ? format.chroma_bits : format.luma_bits;
        bool is_difference = plane && !is_rgb;
        int span = codes.is_full_range ? (1 << bits) - 1 : (is_difference ? 224 : 219) << (bits - 8);
        conversion.zero[plane] = (is_difference ? 128 : codes.is_full_range ? 0 : 16) << (bits - 8);
        for (int c = 0; c < 3; c++)
            conversion.weights[c][plane] = (int32_t)lround(matrix[c][plane] * white / span);
    }
    return conversion;
}
