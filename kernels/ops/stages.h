/* Planning point steps, which join the pass before them when that is a point pass too. */
#ifndef KERNELS_OPS_STAGES_H
#define KERNELS_OPS_STAGES_H

#include "kernels/ops/op.h"
#include "kernels/passes/colour/point.h"

Status stage_append(Cursor *cursor, PointStage stage, Error *err);

/* Maps each colour channel; neighbouring tables become one. */
Status stage_append_table(Cursor *cursor, const uint8_t table[256], Error *err);

/* At either depth. Does nothing to a grey image. */
Status stage_append_luma(Cursor *cursor, Error *err);

#endif
