#!/bin/sh
# Puts Chromium, which the console's tests drive, within reach, or says how to.
has() { command -v "$1" >/dev/null 2>&1; }

{ has chromium || has chromium-browser; } && exit 0
if [ "$(id -u)" = 0 ] && has apt-get; then
    apt-get update -qq && apt-get install -y -qq chromium && exit 0
fi
cat >&2 <<'TEXT'
The console's tests need `chromium` on PATH. Install it with one of these:
    sudo apt-get install chromium
    sudo dnf install chromium
TEXT
exit 1
