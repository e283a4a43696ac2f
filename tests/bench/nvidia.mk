# The benchmarks against NVIDIA's libraries, where the toolkit has them; TOOLKIT= names another folder.
# `make bench-kernels` times the shipped CUDA passes beside NPP and a plain copy; ARGS= keeps only the rows
# whose steps contain that text. `make bench` also measures a filterd that decodes with nvJPEG.

TOOLKIT ?= $(call nvcc_setting,TOP)
TOOLKIT_LIBDIR = $(firstword $(wildcard $(TOOLKIT)/lib64 $(TOOLKIT)/lib))
TOOLKIT_LINK = -L$(TOOLKIT_LIBDIR) -Wl,-rpath,$(TOOLKIT_LIBDIR)
with_header = $(if $(wildcard $(TOOLKIT)/include/$1),$2)

.PHONY: bench-kernels
ifeq ($(CUDA_BY),nvcc)
$(BUILD)/obj/tests/bench/%.cu.o: private CUDA_COMPILE += -isystem $(TOOLKIT)/include $(call with_header,npp.h,-DWITH_NPP)

$(BUILD)/bench-kernels: $(BUILD)/obj/tests/bench/kernels.cu.o $(LIBRARY)
	@echo "  LINK $@" && $(LINK) $(call with_header,npp.h,$(TOOLKIT_LINK) -lnppial -lnppicc -lnppif -lnppig -lnppc)

$(BUILD)/filterd-nvjpeg: $(BUILD)/obj/server/main.c.o $(BUILD)/obj/tests/bench/nvjpeg_decoder.cu.o $(LIBRARY)
	@echo "  LINK $@" && $(LINK) $(TOOLKIT_LINK) -lnvjpeg

test-setup: $(BUILD)/bench-kernels
test-setup bench: $(call with_header,nvjpeg.h,$(BUILD)/filterd-nvjpeg)
bench-kernels: $(BUILD)/bench-kernels
	@$< $(ARGS)
else
bench-kernels:
	@echo "The kernel benchmark needs nvcc and a GPU." >&2 && false
endif
