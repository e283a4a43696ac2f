# `make test` runs the quick tests, on the release build. `make test-all` also builds the checking variants, and
# runs every test. pytest runs the C programs too.
# TESTS= narrows the run: a path, or any arguments for pytest.

TEST_PACKAGES := python3-pytest python3-pytest-xdist python3-numpy python3-scipy python3-pil python3-opencv python3-skimage \
	python3-tifffile pngcheck libavif-bin curl zlib1g-dev
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
TWIN_TESTS := $(if $(CUDA_BY),$(patsubst %.c,$(BUILD)/%,$(wildcard tests/twins/test_*.c)))
TWIN_SUPPORT := $(patsubst %,$(BUILD)/obj/%.o,$(filter-out tests/twins/test_%,$(wildcard tests/twins/*.c)))

$(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(LIBRARY)
	@mkdir -p $(@D) && $(LINK)

$(BUILD)/tests/twins/%: $(BUILD)/obj/tests/twins/%.c.o $(TWIN_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D) && $(LINK)

# Installing a server's package would start it as a system service, so the tests use unpacked copies.
# $1 is the program, and $2 its package. tests/harness.py looks in the same places.
need_server = PATH="$$PATH:/usr/sbin:build/servers/usr/bin:build/servers/usr/sbin" command -v $1 >/dev/null || \
	$(NEED) --unpack build/servers $2

$(BUILD)/tests/twins/test_inflate: LIBS += -lz

.PHONY: test test-all quick-setup test-setup test-programs unit-tests twin-tests
unit-tests: $(UNIT_TESTS)
twin-tests: $(TWIN_TESTS)
test-programs: all unit-tests twin-tests

quick-setup: test-programs
	@$(NEED) $(TEST_PACKAGES)

test-setup: quick-setup
	@$(MAKE) VARIANT=asan all unit-tests
	@$(MAKE) VARIANT=tsan all
	@$(MAKE) VARIANT=emulated all twin-tests

# Two processes, but only one beside a GPU, where each would take half of the free memory.
PYTEST = $(PYTHON) -m pytest -q $(if $(ARCHS_native),,--numprocesses 2 --dist loadfile) $(or $(TESTS),tests)

test: quick-setup
	@QUICK=1 $(PYTEST)

test-all: test-setup
	@$(PYTEST)
