# make install | uninstall (PREFIX=, DESTDIR=), and make deb.

PREFIX ?= /usr/local
# BINARY=/absolute/path installs a program that is already built.
BINARY := $(BUILD)/filterd
VERSION := $(shell cut -s -d\" -f2 api/version.h)
INSTALLED := bin/filterd share/man/man1/filterd.1 lib/systemd/system/filterd.service

.PHONY: install uninstall deb

$(BUILD)/filterd.1: $(BINARY) docker/package/filterd.h2m
	@$(NEED) help2man
	@help2man --no-info --include docker/package/filterd.h2m --output $@ $<

# $1 is the prefix that the files will run from, and $2 the folder to put them in.
define install_files
install -D $(BINARY) "$2/bin/filterd"
install -D -m 644 $(BUILD)/filterd.1 "$2/share/man/man1/filterd.1"
sed 's|@PREFIX@|$1|' docker/package/filterd.service.in >$(BUILD)/filterd.service.$@
install -D -m 644 $(BUILD)/filterd.service.$@ "$2/lib/systemd/system/filterd.service" && rm $(BUILD)/filterd.service.$@
endef

# A shell such as zsh leaves the tilde of PREFIX=~/.local as it is.
FULL_PREFIX = $(patsubst ~/%,$(HOME)/%,$(PREFIX))

install: $(BINARY) $(BUILD)/filterd.1
	@$(call install_files,$(FULL_PREFIX),$(DESTDIR)$(FULL_PREFIX))
	@echo "Installed $(INSTALLED) under $(DESTDIR)$(FULL_PREFIX)"

uninstall:
	rm -f $(foreach file,$(INSTALLED),"$(DESTDIR)$(FULL_PREFIX)/$(file)")

deb: $(BINARY) $(BUILD)/filterd.1
	@$(NEED) dpkg-dev
	@rm -rf $(BUILD)/deb $(BUILD)/filterd_*.deb
	@$(call install_files,/usr,$(BUILD)/deb/usr)
	@docker/package/build-deb.sh $(BUILD)/deb $(VERSION) $(BUILD)
