# `make docs` rewrites docs/operations.md and docs/gallery from the running service.

.PHONY: docs
docs: $(BUILD)/filterd
	@$(NEED) $(TEST_PACKAGES)
	@PYTHONPATH=docs:tests $(PYTHON) -m reference

MYPY_SOURCES += docs/reference
