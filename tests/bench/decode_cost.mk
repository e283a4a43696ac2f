# `make bench-decode` prints the table in docs/formats.md; ARGS="JPEG PNG" picks formats.

$(BUILD)/decode_cost: $(BUILD)/obj/tests/bench/decode_cost.c.o $(LIBRARY)
	@$(LINK)

.PHONY: bench-decode
bench-decode: $(BUILD)/decode_cost image-writers
	@$(NEED) $(TEST_PACKAGES)
	@PYTHONPATH=tests $(PYTHON) tests/bench/decode_cost.py $< $(ARGS)
