/* What the steps that lay one image over another of its size share. */
#ifndef KERNELS_OPS_ARITHMETIC_H
#define KERNELS_OPS_ARITHMETIC_H

#include "kernels/ops/op.h"

Status part_check_size(Shape image, Shape part, Error *err);

#endif
