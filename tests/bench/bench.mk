# `make bench` measures filterd beside sharp and OpenCV. PHOTO= names the photograph, and ARGS= takes the
# options that `tests/bench/bench.py --help` lists.

MYPY_SOURCES += tests/bench/bench.py tests/bench/chart.py tests/bench/peer_opencv.py

.PHONY: bench bench-setup
test-setup: bench-setup

bench-setup: tests/bench/node_modules/.package-lock.json
	@$(NEED) wrk python3-numpy python3-pil python3-opencv python3-skimage

tests/bench/node_modules/.package-lock.json: tests/bench/package-lock.json
	@command -v npm >/dev/null || $(NEED) nodejs npm
	@echo "Installing sharp into tests/bench/node_modules" && cd tests/bench && npm ci --silent

bench: $(BUILD)/filterd bench-setup
	@$(PYTHON) tests/bench/bench.py --binary $< --json $(BUILD)/bench.json $(if $(PHOTO),--photo "$(PHOTO)") $(ARGS)
	@$(PYTHON) tests/bench/chart.py $(BUILD)/bench.json >$(BUILD)/bench.svg
	@echo && echo "Saved $(BUILD)/bench.json and $(BUILD)/bench.svg"
