# The playground's place in the build, and the set-up and linters for everything under clients/.

PLAYGROUND_FILES := $(wildcard clients/playground/*) clients/js/filterd.js
PLAYGROUND_DEFINE := -DPLAYGROUND_FILES='"$(PLAYGROUND_FILES:clients/%=%)"'
$(BUILD)/obj/server/http/playground.c.o: private ALL_CFLAGS += $(PLAYGROUND_DEFINE)
tidy/server/http/playground.c: private DEFINES += $(PLAYGROUND_DEFINE)
# The compiler does not report files that .incbin reads.
$(BUILD)/obj/server/http/playground.c.o: $(PLAYGROUND_FILES)

# NodeSource's nodejs holds npm and conflicts with Debian's package of it.
NODE_PACKAGES := $(if $(shell command -v npm),,nodejs npm)
# Ubuntu's browsers are snaps; without a browser, its test is skipped.
on_debian = $(if $(shell grep -x ID=debian /etc/os-release),$1)
NODE_MODULES := clients/node_modules/.package-lock.json
PRETTIER := clients/node_modules/.bin/prettier --log-level warn --print-width 110 \
	clients/js clients/playground clients/webapp tests/clients
PYTHON_CLIENT_PACKAGES := python3-pil python3-tqdm python3-urllib3

$(NODE_MODULES): clients/package-lock.json
	@$(NEED) $(NODE_PACKAGES)
	@echo "Installing npm packages into clients/node_modules"
	@cd clients && npm ci --silent --no-audit --no-fund

.PHONY: clients-setup slow-clients-setup lint-javascript format-javascript python-client-types
quick-setup: clients-setup
clients-setup: $(NODE_MODULES)
	@$(NEED) $(PYTHON_CLIENT_PACKAGES) python3-venv python3-setuptools python3-wheel git jq openssl $(call on_debian,chromium)
	@$(call need_server,nginx,nginx)

test-setup: slow-clients-setup
slow-clients-setup:
	@$(NEED) tesseract-ocr $(call on_debian,firefox-esr)

lint: lint-javascript
lint-javascript: $(NODE_MODULES)
	@clients/node_modules/.bin/eslint --config clients/eslint.config.js --max-warnings 0 clients tests/clients
	@clients/node_modules/.bin/tsc --project clients
	@$(PRETTIER) --check

format: format-javascript
format-javascript: $(NODE_MODULES)
	@$(PRETTIER) --write

MYPY_SOURCES += clients/python/filterd
lint-python: python-client-types
python-client-types:
	@$(NEED) $(PYTHON_CLIENT_PACKAGES) python3-typeshed
