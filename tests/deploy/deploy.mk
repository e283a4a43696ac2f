# Set-up for tests/deploy, and two slower checks that CI leaves out.

MYPY_SOURCES += tests/deploy/check_dockerfile.py

.PHONY: deploy-setup check-dockerfile check-kubernetes
test-setup: deploy-setup

# The tests install and package what is built here, and never build.
deploy-setup: $(BUILD)/filterd.1 tests/deploy/node_modules/.package-lock.json
	@$(call need_server,haproxy,haproxy)
	@$(NEED) docker-compose dpkg-dev systemd python3-yaml
	@# Debian's rclone is too old to serve S3. Without micromamba, those tests are skipped.
	@test -d build/s3 || ! command -v micromamba >/dev/null || \
		micromamba create -q -y -p $(CURDIR)/build/s3 -c conda-forge rclone

tests/deploy/node_modules/.package-lock.json: tests/deploy/package-lock.json
	@command -v npm >/dev/null || $(NEED) nodejs npm
	@echo "Installing validators into tests/deploy/node_modules" && cd tests/deploy && npm ci --silent

# Needs root.
check-dockerfile:
	@$(NEED) debootstrap git curl python3-pil
	@$(PYTHON) tests/deploy/check_dockerfile.py

# Needs micromamba, because Debian has no API server.
check-kubernetes:
	@$(NEED) openssl
	@test -d build/kubernetes || \
		micromamba create -q -y -p $(CURDIR)/build/kubernetes -c conda-forge kubernetes-server kubernetes-client etcd
	@PATH="$(CURDIR)/build/kubernetes/bin:$$PATH" tests/deploy/check_kubernetes.sh

.PHONY: lint-deploy
lint: lint-deploy
lint-deploy: clients/node_modules/.package-lock.json
	@clients/node_modules/.bin/eslint --config clients/eslint.config.js tests/deploy/*.js
