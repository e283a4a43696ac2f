#include "kernels/passes/colour/ycbcr.h"

const Kernel kernel_ycbcr = {"ycbcr", STAGE_DECODE, NULL, ON_DEVICE(ycbcr_on_device)};
