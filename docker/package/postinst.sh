#!/bin/sh
set -e
[ "$1" = configure ] || exit 0

# True on a first installation; false once the administrator has disabled the service.
if deb-systemd-helper --quiet was-enabled filterd.service; then
    deb-systemd-helper enable filterd.service
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    deb-systemd-invoke restart filterd.service || true
fi
