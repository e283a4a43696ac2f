# `make bench` measures filterd beside sharp and OpenCV. PHOTO=, SCREENSHOT=, HEIC= and UPLOADS= name inputs in place
# of generated ones, and ARGS= takes the options that `tests/bench/bench.py --help` lists.
# `make bench-bytes` compares the sizes of files that look the same; ARGS= takes the options of equal_look.py.
# `make bench-distance` compares the looks of JPEGs of the same size; ARGS= takes those of equal_size.py.

MYPY_SOURCES += tests/bench/bench.py tests/bench/chart.py tests/bench/peer_opencv.py tests/bench/round_trip.py
MYPY_SOURCES += tests/bench/equal_look.py tests/bench/equal_size.py

.PHONY: bench bench-bytes bench-distance bench-setup wrk-setup
test-setup: bench-setup $(BUILD)/bench-http

wrk-setup:
	@$(NEED) wrk

bench-setup: wrk-setup tests/bench/node_modules/installed
	@$(NEED) python3-numpy python3-pil python3-opencv python3-skimage python3-pytest python3-urllib3 libjxl-devtools

# No lock file: npm takes the newest sharp that runs on this Node (0.35 needs 20.9; Debian 12 has 18).
tests/bench/node_modules/installed: tests/bench/package.json
	@command -v npm >/dev/null || $(NEED) nodejs npm
	@echo "Installing sharp into tests/bench/node_modules"
	@cd tests/bench && npm install --silent --no-package-lock && touch node_modules/installed

$(BUILD)/bench-http: $(BUILD)/obj/tests/bench/http_alone.c.o
	@$(LINK)

bench: $(BUILD)/filterd $(BUILD)/bench-http bench-setup
	@$(NEED) $(if $(UPLOADS),,lomiri-wallpapers-16.04 lomiri-wallpapers-20.04)
	@$(PYTHON) tests/bench/bench.py --binary $< --json $(BUILD)/bench.json $(if $(PHOTO),--photo "$(PHOTO)") \
		$(if $(SCREENSHOT),--screenshot "$(SCREENSHOT)") $(if $(HEIC),--heic "$(HEIC)") \
		$(if $(UPLOADS),--uploads "$(UPLOADS)") $(ARGS)
	@$(PYTHON) tests/bench/round_trip.py --binary $< $(if $(PHOTO),--photo "$(PHOTO)")
	@$(PYTHON) tests/bench/chart.py $(BUILD)/bench.json >$(BUILD)/bench.svg
	@echo && echo "Saved $(BUILD)/bench.json and $(BUILD)/bench.svg"

bench-bytes: $(BUILD)/filterd bench-setup
	@$(PYTHON) tests/bench/equal_look.py --binary $< $(ARGS)

bench-distance: $(BUILD)/filterd bench-setup
	@$(PYTHON) tests/bench/equal_size.py --binary $< $(ARGS)

.PHONY: lint-sharp-peer
lint: lint-sharp-peer
lint-sharp-peer: clients/node_modules/.package-lock.json tests/bench/node_modules/installed
	@clients/node_modules/.bin/eslint --config clients/eslint.config.js --global Buffer,process tests/bench/*.cjs
	@clients/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --module nodenext \
		--typeRoots clients/node_modules/@types --types node tests/bench/*.cjs
