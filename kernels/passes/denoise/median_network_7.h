/* median_network.h, extended to 7x7. */
#ifndef KERNELS_PASSES_DENOISE_MEDIAN_NETWORK_7_H
#define KERNELS_PASSES_DENOISE_MEDIAN_NETWORK_7_H

#include "kernels/passes/denoise/median_network.h"

enum { WIDE_NETWORK_SIZE = 7 };

typedef struct {
    Lanes at[WIDE_NETWORK_SIZE];
} WideRow;

NETWORK_FN void network_sort_seven(WideRow *row)
{
    const uint8_t pairs[16][2] = {{0, 6}, {2, 3}, {4, 5}, {0, 2}, {1, 4}, {3, 6}, {0, 1}, {2, 5},
                                  {3, 4}, {1, 2}, {4, 6}, {2, 3}, {4, 5}, {1, 2}, {3, 4}, {5, 6}};
    NETWORK_UNROLL
    for (int i = 0; i < 16; i++)
        network_order(&row->at[pairs[i][0]], &row->at[pairs[i][1]]);
}

/* Of six sorted rows only ranks 17 to 24 can be the median of seven. The pairs are Batcher's odd-even merges
 * of rows 0 with 1 and 2 with 3, of those two, of 4 with 5, and of all, less those that the ranks do not
 * need. */
NETWORK_FN void network_middle_eight(Lanes *eight, const WideRow *rows)
{
    const uint8_t pairs[171][2] = {
        {0, 7},   {4, 11},  {4, 7},   {2, 9},   {6, 13},  {6, 9},   {2, 4},   {6, 7},   {9, 11},  {1, 8},
        {5, 12},  {5, 8},   {3, 10},  {3, 5},   {10, 8},  {1, 2},   {3, 4},   {5, 6},   {10, 7},  {8, 9},
        {12, 11}, {14, 21}, {18, 25}, {18, 21}, {16, 23}, {20, 27}, {20, 23}, {16, 18}, {20, 21}, {23, 25},
        {15, 22}, {19, 26}, {19, 22}, {17, 24}, {17, 19}, {24, 22}, {15, 16}, {17, 18}, {19, 20}, {24, 21},
        {22, 23}, {26, 25}, {0, 14},  {7, 21},  {7, 14},  {4, 18},  {11, 25}, {11, 18}, {4, 7},   {11, 14},
        {18, 21}, {2, 16},  {9, 23},  {9, 16},  {6, 20},  {6, 9},   {20, 16}, {2, 4},   {6, 7},   {9, 11},
        {20, 14}, {16, 18}, {23, 21}, {1, 15},  {8, 22},  {8, 15},  {5, 19},  {13, 27}, {13, 19}, {5, 8},
        {13, 15}, {19, 22}, {3, 17},  {12, 26}, {12, 17}, {10, 24}, {10, 12}, {24, 17}, {3, 5},   {10, 8},
        {12, 13}, {24, 15}, {17, 19}, {26, 22}, {1, 2},   {3, 4},   {5, 6},   {10, 7},  {8, 9},   {12, 11},
        {13, 20}, {24, 14}, {15, 16}, {17, 18}, {19, 23}, {26, 21}, {22, 25}, {28, 35}, {32, 39}, {32, 35},
        {30, 37}, {34, 41}, {34, 37}, {30, 32}, {34, 35}, {37, 39}, {29, 36}, {33, 40}, {33, 36}, {31, 38},
        {31, 33}, {38, 36}, {29, 30}, {31, 32}, {33, 34}, {38, 35}, {36, 37}, {40, 39}, {0, 28},  {14, 28},
        {7, 35},  {21, 35}, {21, 28}, {4, 32},  {18, 32}, {11, 39}, {11, 18}, {18, 21}, {2, 30},  {16, 30},
        {9, 37},  {25, 37}, {9, 16},  {25, 30}, {6, 34},  {23, 34}, {20, 23}, {20, 16}, {23, 25}, {16, 18},
        {23, 21}, {1, 29},  {15, 29}, {8, 36},  {22, 36}, {8, 15},  {22, 29}, {5, 33},  {19, 33}, {13, 41},
        {13, 19}, {13, 15}, {19, 22}, {3, 31},  {17, 31}, {12, 40}, {27, 40}, {12, 17}, {27, 31}, {10, 38},
        {26, 38}, {24, 26}, {24, 17}, {26, 27}, {24, 15}, {17, 19}, {26, 22}, {15, 16}, {17, 18}, {19, 23},
        {26, 21}};
    const uint8_t places[8] = {15, 16, 17, 18, 19, 23, 26, 21};
    Lanes all[42];
    NETWORK_UNROLL
    for (int i = 0; i < 42; i++)
        all[i] = rows[i / 7].at[i % 7];
    NETWORK_UNROLL
    for (int i = 0; i < 171; i++)
        network_order(&all[pairs[i][0]], &all[pairs[i][1]]);
    NETWORK_UNROLL
    for (int i = 0; i < 8; i++)
        eight[i] = all[places[i]];
}

/* From eight sorted rows. Each median is the eighth of fifteen, found as in network_median_of_eleven(). */
NETWORK_FN void network_medians_of_seven(Lanes *medians, const WideRow *rows)
{
    Lanes eight[8];
    network_middle_eight(eight, rows + 1);
    medians[0] = medians[1] = eight[7];
    NETWORK_UNROLL
    for (int i = 0; i < 7; i++) {
        medians[0] = lanes_min(medians[0], lanes_max(eight[6 - i], rows[0].at[i]));
        medians[1] = lanes_min(medians[1], lanes_max(eight[6 - i], rows[7].at[i]));
    }
}

/* Two squares of any size, from size + 1 unsorted rows. Where calls share rows, the compiler sorts them once.
 */
NETWORK_FN void network_two_medians(Lanes *medians, const WideRow *rows, int size)
{
    WideRow wide[WIDE_NETWORK_SIZE + 1];
    NetworkRow narrow[NETWORK_MAX_SIZE + 1];
    NETWORK_UNROLL
    for (int j = 0; j <= size; j++) {
        if (size > NETWORK_MAX_SIZE) {
            wide[j] = rows[j];
            network_sort_seven(&wide[j]);
            continue;
        }
        NETWORK_UNROLL
        for (int i = 0; i < size; i++)
            narrow[j].at[i] = rows[j].at[i];
        network_sort_row(&narrow[j], size);
    }
    if (size > NETWORK_MAX_SIZE)
        network_medians_of_seven(medians, wide);
    else
        network_medians(medians, narrow, size);
}

#endif
