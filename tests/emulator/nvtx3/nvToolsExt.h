/* No profiler listens to the emulator. */
#ifndef TESTS_EMULATOR_NVTX3_NVTOOLSEXT_H
#define TESTS_EMULATOR_NVTX3_NVTOOLSEXT_H

#define nvtxRangePushA(name) ((void)(name))
#define nvtxRangePop() ((void)0)

#endif
