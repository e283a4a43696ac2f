# `make bench-kernels` times the shipped CUDA passes beside a plain copy and, where the toolkit has it, NPP.
# ARGS= keeps only the rows whose steps contain that text; NPP_ROOT= names another folder with NPP in it.

NPP_ROOT ?= $(dir $(realpath $(NVCC)))..
NPP_LIBDIR = $(firstword $(wildcard $(NPP_ROOT)/lib64 $(NPP_ROOT)/lib))
with_npp = $(if $(wildcard $(NPP_ROOT)/include/npp.h),$1)
NPP_LIBS = -L$(NPP_LIBDIR) -Wl,-rpath,$(NPP_LIBDIR) -lnppif -lnppig -lnppc

.PHONY: bench-kernels
ifeq ($(CUDA_BY),nvcc)
$(BUILD)/obj/tests/bench/kernels.cu.o: private CUDA_COMPILE += $(call with_npp,-DWITH_NPP -isystem $(NPP_ROOT)/include)

$(BUILD)/bench-kernels: $(BUILD)/obj/tests/bench/kernels.cu.o $(LIBRARY)
	@echo "  LINK $@" && $(LINK) $(call with_npp,$(NPP_LIBS))

test-setup: $(BUILD)/bench-kernels
bench-kernels: $(BUILD)/bench-kernels
	@$< $(ARGS)
else
bench-kernels:
	@echo "The kernel benchmark needs nvcc and a GPU." >&2 && false
endif
