# `make openapi` refreshes api/openapi.json; tests/openapi fails while it is stale.

# The compiler does not report files that .incbin reads.
$(BUILD)/obj/api/describe.c.o: api/openapi.json

$(BUILD)/print_openapi: $(patsubst %,$(BUILD)/obj/%.o,$(wildcard docs/openapi/*.c)) $(LIBRARY)
	@$(LINK)

.PHONY: openapi openapi-setup
openapi: $(BUILD)/print_openapi
	@$< >$(BUILD)/openapi.json && mv $(BUILD)/openapi.json api/openapi.json

quick-setup: openapi-setup
openapi-setup: $(BUILD)/print_openapi tests/openapi/node_modules/.package-lock.json
	@$(NEED) python3-jsonschema

tests/openapi/node_modules/.package-lock.json: tests/openapi/package-lock.json
	@command -v npm >/dev/null || $(NEED) nodejs npm
	@echo "Installing the OpenAPI validator into tests/openapi/node_modules"
	@cd tests/openapi && npm ci --silent --no-audit --no-fund
