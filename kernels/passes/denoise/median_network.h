/* Medians of 3x3 and 5x5 from minima and maxima alone, for two squares at a time, one a row below the
 * other. Comparisons whose result goes unused are left to the compiler to drop. */
#ifndef KERNELS_PASSES_DENOISE_MEDIAN_NETWORK_H
#define KERNELS_PASSES_DENOISE_MEDIAN_NETWORK_H

#include "kernels/passes/denoise/median_lanes.h"

enum { NETWORK_MAX_SIZE = 5 };

typedef struct {
    Lanes at[NETWORK_MAX_SIZE];
} NetworkRow;

NETWORK_FN void network_order(Lanes *low, Lanes *high)
{
    Lanes smaller = lanes_min(*low, *high);
    *high = lanes_max(*low, *high);
    *low = smaller;
}

NETWORK_FN void network_sort_row(NetworkRow *row, int size)
{
    const uint8_t three[9][2] = {{0, 1}, {1, 2}, {0, 1}};
    const uint8_t five[9][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {1, 4}, {0, 3}, {0, 2}, {1, 3}, {1, 2}};
    NETWORK_UNROLL
    for (int i = 0; i < 9; i++)
        if (size == 5)
            network_order(&row->at[five[i][0]], &row->at[five[i][1]]);
        else if (i < 3)
            network_order(&row->at[three[i][0]], &row->at[three[i][1]]);
}

NETWORK_FN Lanes network_middle(Lanes a, Lanes b, Lanes c)
{
    return lanes_max(lanes_min(a, b), lanes_min(lanes_max(a, b), c));
}

NETWORK_FN Lanes network_median_3x3(const Lanes *a, const Lanes *b, const Lanes *c)
{
    return network_middle(lanes_max(lanes_max(a[0], b[0]), c[0]), network_middle(a[1], b[1], c[1]),
                          lanes_min(lanes_min(a[2], b[2]), c[2]));
}

/* Batcher's odd-even merge of two sorted rows of five. */
NETWORK_FN void network_merge_rows(Lanes *merged, const NetworkRow *rows)
{
    const uint8_t pairs[13][2] = {{0, 8}, {4, 9}, {4, 8}, {2, 6}, {2, 4}, {6, 8}, {1, 5},
                                  {3, 7}, {3, 5}, {1, 2}, {3, 4}, {5, 6}, {7, 8}};
    const uint8_t second_place[5] = {8, 5, 6, 7, 9};
    NETWORK_UNROLL
    for (int i = 0; i < 5; i++) {
        merged[i] = rows[0].at[i];
        merged[second_place[i]] = rows[1].at[i];
    }
    NETWORK_UNROLL
    for (int i = 0; i < 13; i++)
        network_order(&merged[pairs[i][0]], &merged[pairs[i][1]]);
}

/* The same merge of two tens. Of four rows only ranks 7 to 12 can be the median of five. */
NETWORK_FN void network_middle_six(Lanes *six, const NetworkRow *rows)
{
    const uint8_t pairs[29][2] = {
        {0, 10}, {8, 18},  {8, 10},  {4, 14}, {4, 8},   {14, 10}, {2, 12}, {6, 16}, {6, 12},  {2, 4},
        {6, 8},  {12, 14}, {16, 10}, {1, 11}, {9, 19},  {9, 11},  {5, 15}, {5, 9},  {15, 11}, {3, 13},
        {7, 17}, {7, 13},  {3, 5},   {7, 9},  {13, 15}, {17, 11}, {7, 8},  {9, 12}, {13, 14}};
    Lanes all[20];
    network_merge_rows(all, rows);
    network_merge_rows(all + 10, rows + 2);
    NETWORK_UNROLL
    for (int i = 0; i < 29; i++)
        network_order(&all[pairs[i][0]], &all[pairs[i][1]]);
    NETWORK_UNROLL
    for (int i = 0; i < 3; i++) {
        six[i] = all[7 + i];
        six[3 + i] = all[12 + i];
    }
}

/* The sixth of eleven: the least, over all ways to take six from the low ends, of the largest taken. */
NETWORK_FN Lanes network_median_of_eleven(const Lanes *six, const Lanes *five)
{
    Lanes median = six[5];
    NETWORK_UNROLL
    for (int i = 0; i < 5; i++)
        median = lanes_min(median, lanes_max(six[4 - i], five[i]));
    return median;
}

/* From size + 1 sorted rows. */
NETWORK_FN void network_medians(Lanes *medians, const NetworkRow *rows, int size)
{
    if (size == 3) {
        medians[0] = network_median_3x3(rows[1].at, rows[2].at, rows[0].at);
        medians[1] = network_median_3x3(rows[1].at, rows[2].at, rows[3].at);
        return;
    }
    Lanes six[6];
    network_middle_six(six, rows + 1);
    medians[0] = network_median_of_eleven(six, rows[0].at);
    medians[1] = network_median_of_eleven(six, rows[5].at);
}

#endif
