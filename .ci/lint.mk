# Every linter, on tests too. Other .mk files add prerequisites to `lint`, and sources to MYPY_SOURCES.

tree_files = $(shell find server api kernels clients tests docker docs .ci -type f \( $1 \) \
	-not -path '*/node_modules/*')
TIDY_TARGETS := $(addprefix tidy/,$(call tree_files,-name '*.c'))
RUFF := $(or $(shell command -v ruff),build/ruff/bin/ruff)

.PHONY: lint lint-packages lint-c lint-python lint-shell format
lint: lint-c lint-python lint-shell

lint-packages:
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES) clang-format clang-tidy shellcheck mypy

C_FILES = $(call tree_files,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
lint-c: $(TIDY_TARGETS) | lint-packages
	@clang-format --dry-run -Werror $(C_FILES)

tidy/%: FORCE | lint-packages
	@out=$$(clang-tidy --quiet $* -- -std=c11 $(DEFINES) $(INCLUDES) -DFILTERD_CUDA 2>&1) || { echo "$$out"; exit 1; }

# Debian has no ruff: take conda-forge's where micromamba is installed, else its makers' wheel.
build/ruff/bin/ruff:
	@echo "Installing ruff into build/ruff"
ifneq ($(shell command -v micromamba),)
	@micromamba create -q -y -p $(CURDIR)/build/ruff -c conda-forge ruff
else
	@$(NEED) python3-venv && $(PYTHON) -m venv build/ruff && build/ruff/bin/pip install -q ruff
endif

lint-python: | $(RUFF) lint-packages
	@$(RUFF) check -q . && $(RUFF) format -q --check .
	@for source in $(MYPY_SOURCES); do $(PYTHON) -m mypy --strict --no-error-summary $$source || exit; done

lint-shell: | lint-packages
	@shellcheck .ci/run .ci/need $(call tree_files,-name '*.sh')

format: | $(RUFF) lint-packages
	@clang-format -i $(C_FILES) && $(RUFF) format -q .
