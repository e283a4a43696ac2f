# `make fuzz` runs every tests/fuzz/fuzz_NAME.c in turn under libFuzzer, ASan and UBSan.
# FUZZ_SECONDS is the time for each, and FUZZ="png bmp" picks some. Inputs, logs and findings stay in build/fuzz.

FUZZ_SECONDS ?= 300
FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_CC ?= clang
FUZZ_FLAGS := $(FLAGS_asan) -fsanitize=fuzzer-no-link
FUZZ_SOURCES := server/http/multipart.c $(shell find api kernels -name '*.c')
FUZZ_SUPPORT := $(patsubst %,$(BUILD)/obj/%.o,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))

$(BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.c.o $(FUZZ_SUPPORT) $(LIBRARY)
	@$(LINK) -fsanitize=fuzzer

.PHONY: fuzz fuzz-setup one-fuzzer image-writers
fuzz-setup: image-writers
	@$(NEED) clang libclang-rt-dev llvm $(TEST_PACKAGES)
	@$(MAKE) VARIANT=fuzz CC='$(FUZZ_CC)' FLAGS_fuzz='$(FUZZ_FLAGS)' WARNINGS=-Wno-psabi SOURCES='$(FUZZ_SOURCES)' \
		$(FUZZ:%=build/fuzz/fuzz_%)
	@PYTHONPATH=tests $(PYTHON) tests/fuzz/seeds.py build/fuzz/corpus

fuzz: fuzz-setup
	@tests/fuzz/run.sh $(FUZZ_SECONDS) $(FUZZ)

test-setup: one-fuzzer
one-fuzzer: quick-setup
	@$(MAKE) fuzz-setup FUZZ=bmp

# The seeds and the tests write their own files.
quick-setup: image-writers
image-writers: build-packages
	@$(NEED) libjpeg-turbo-progs $(call heif_plugins,x265 aomenc)
