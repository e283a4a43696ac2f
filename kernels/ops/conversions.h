/* The tables of the latest conversions between colour profiles. Most files carry one of a few profiles, and
 * Little CMS takes a millisecond over a phone's. All threads share them, under a lock of their own. */
#ifndef KERNELS_OPS_CONVERSIONS_H
#define KERNELS_OPS_CONVERSIONS_H

#include "kernels/passes/colour/gamut.h"

/* `gamut` has been filled for the conversion from the cursor's profile to `target`. */
void conversion_remember(const Cursor *cursor, Bytes target, Gamut gamut);

/* Adds those tables to the plan again. If they are not remembered, it leaves gamut->side 0. */
Status conversion_recall(Cursor *cursor, Bytes target, Gamut *gamut, Error *err);

#endif
