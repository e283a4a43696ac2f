# make run | test | test-all | lint | bench | soak | fuzz | install | deb
#
#   CUDA_ARCHS=    native (the default: this machine's GPUs, if any), all, or a list such as "80 90"
#   CUDA=0 or 1    leave out the CUDA back end, or insist on it
#   HEIF=0         leave out the reading of HEIC and AVIF
#   VARIANT=asan, tsan or emulated: a checking build, in build/VARIANT

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc) --no-print-directory
endif

include .ci/cuda.mk
HEIF ?= 1
# The system's Python, because Debian's python3-* packages belong to it.
PYTHON ?= /usr/bin/python3
NEED := .ci/need
BUILD := build$(if $(VARIANT),/$(VARIANT))

BUILD_PACKAGES := gcc g++ libc6-dev libmicrohttpd-dev libgnutls28-dev libjansson-dev libstb-dev libjpeg-dev libspng-dev \
	libglib2.0-dev libpango1.0-dev pkgconf fonts-dejavu-core libdeflate-dev zlib1g-dev libgif-dev libwebp-dev libtiff-dev liblcms2-dev $(if $(filter 1,$(HEIF)),libheif-dev libde265-dev libavif-dev)
# Debian's flavours of libcurl replace each other, and any will do.
BUILD_PACKAGES += $(if $(wildcard /usr/include/*/curl/curl.h),,libcurl4-gnutls-dev)
# Asked for only in recipes, by when the packages are installed.
TEXT_LIBRARIES = $(shell pkg-config $1 glib-2.0 pangocairo fontconfig)
LIBS = $(call TEXT_LIBRARIES,--libs) -lmicrohttpd -lcurl -lgnutls -ljansson -ljpeg -lspng -ldeflate -lz -lgif -lwebp -lwebpdemux -lwebpmux -ltiff -llcms2 \
	$(if $(filter 1,$(HEIF)),-lheif -lde265 -lavif) -lm -pthread

FLAGS_ := -O3
FLAGS_asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_tsan := -O1 -fsanitize=thread
FLAGS_emulated := -O2 -fsanitize=address,alignment -fno-sanitize-recover=all
# Only inlined functions pass vectors by value, so no calling convention (psabi) applies to them.
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wno-missing-field-initializers -Wno-psabi

# How the .cu files are built: by nvcc, by the host compiler against tests/emulator, or not at all.
CUDA_BY := $(if $(VARIANT),$(filter emulated,$(VARIANT)),$(if $(HAS_CUDA),nvcc))
DEFINES := -I. -D_GNU_SOURCE $(if $(CUDA_BY),-DFILTERD_CUDA) $(if $(filter 1,$(HEIF)),-DFILTERD_HEIF)
# Line numbers are enough for a backtrace, and compile faster. CFLAGS=-g adds the variables.
DEBUG_INFO := $(if $(VARIANT),-g,-g1)
ALL_CFLAGS := -std=c11 $(DEBUG_INFO) -pthread -ffp-contract=off $(FLAGS_$(VARIANT)) $(WARNINGS) $(DEFINES) $(CFLAGS)

SOURCES := $(filter-out server/main.c,$(shell find server api kernels -name '*.c'))
ifdef CUDA_BY
BUILD_PACKAGES += libffmpeg-nvenc-dev
SOURCES += $(shell find kernels -name '*.cu')
LIBS += -lstdc++
endif

ifeq ($(CUDA_BY),nvcc)
CUDA_COMPILE := $(NVCC) -std=c++17 -O3 -lineinfo -fmad=false -Werror all-warnings $(DEFINES) \
	$(addprefix -Xcompiler=,$(WARNINGS)) $(GENCODE)
LIBS += $(call nvcc_setting,LIBRARIES) -lcudart_static -ldl -lrt
else ifeq ($(CUDA_BY),emulated)
CUDA_COMPILE := $(CXX) -x c++ -std=c++17 -g1 -fno-strict-aliasing -ffp-contract=off $(FLAGS_emulated) \
	$(WARNINGS) -Wno-unknown-pragmas -Itests/emulator $(DEFINES)
SOURCES += $(wildcard tests/emulator/*.cu)
endif

OBJECTS := $(SOURCES:%=$(BUILD)/obj/%.o)
LIBRARY := $(BUILD)/libfilterd.a
LINK = $(CC) $(FLAGS_$(VARIANT)) $(LDFLAGS) -o $@ $^ $(LIBS)

.PHONY: all run clean build-packages FORCE
all: $(BUILD)/filterd

run: $(BUILD)/filterd
	$< $(ARGS)

clean:
	rm -rf build

# Where libheif's codecs are plug-in packages, as after Debian 12, it names them but may not depend on them.
heif_plugins = $$(dpkg-query -W -f '$${Depends} $${Recommends} $${Suggests}' libheif1 2>/dev/null | \
	grep -ow $(addprefix -e libheif-plugin-,$1))
build-packages:
	@$(NEED) $(BUILD_PACKAGES)
	@$(NEED) $(if $(filter 1,$(HEIF)),$(call heif_plugins,libde265))

# Rewritten only when the settings change, so that CUDA=0 or HEIF=0 rebuilds what it must.
record = mkdir -p $(@D) && echo '$1' | cmp -s - $@ || echo '$1' >$@
$(BUILD)/settings: build-packages
	@$(if $(VARIANT),,echo "Building for $(BUILDING_FOR)")
	@$(call record,$(CC) $(ALL_CFLAGS))

$(BUILD)/cuda-settings: build-packages
	@$(call record,$(CUDA_COMPILE))

# Formulas read neither errno nor the exception flags. Saying so changes no result, and lets their loops vectorise.
$(BUILD)/obj/kernels/passes/formula/calc.c.o: private ALL_CFLAGS += -fno-math-errno -fno-trapping-math

$(BUILD)/obj/%.c.o: %.c $(BUILD)/settings
	@mkdir -p $(@D) && echo "  CC   $<"
	@$(CC) $(ALL_CFLAGS) $(INCLUDES) -MMD -MP -c -o $@ $<

GLIB_USERS := api/% server/% kernels/passes/text/%
$(GLIB_USERS:%=$(BUILD)/obj/%.c.o) $(GLIB_USERS:%=tidy/%.c): private INCLUDES = \
	$(patsubst -I%,-isystem %,$(call TEXT_LIBRARIES,--cflags-only-I))

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/cuda-settings
	@mkdir -p $(@D) && echo "  CUDA $<"
	@$(CUDA_COMPILE) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

$(LIBRARY): $(OBJECTS)
	@rm -f $@ && $(AR) rcsT $@ $^

# From the objects, since an archive would hide a name that two files define.
$(BUILD)/filterd: $(BUILD)/obj/server/main.c.o $(OBJECTS)
	@echo "  LINK $@" && $(LINK)

# These add their own targets, and prerequisites of `quick-setup`, `test-setup` and `lint`.
include tests/tests.mk .ci/lint.mk $(wildcard tests/*/*.mk clients/*.mk docker/*.mk docs/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
