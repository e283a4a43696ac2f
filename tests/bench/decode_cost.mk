# `make bench-decode` prints the decoders' table in docs/speed.md; ARGS="JPEG PNG" picks formats.
# `make bench-encode` prints the encoders' table; ARGS= names an image in place of the usual one.

$(BUILD)/decode_cost: $(BUILD)/obj/tests/bench/decode_cost.c.o $(LIBRARY)
	@$(LINK)

test-setup: $(BUILD)/decode_cost

MYPY_SOURCES += tests/bench/encode_cost.py

.PHONY: bench-decode bench-encode
bench-encode: $(BUILD)/filterd
	@$(NEED) $(TEST_PACKAGES)
	@$(PYTHON) tests/bench/encode_cost.py $< $(ARGS)

bench-decode: $(BUILD)/decode_cost image-writers
	@$(NEED) $(TEST_PACKAGES)
	@PYTHONPATH=tests $(PYTHON) tests/bench/decode_cost.py $< $(ARGS)
