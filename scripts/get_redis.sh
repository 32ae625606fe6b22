#!/bin/sh
# Puts redis-server within reach of the tests, or says how to.
has() { command -v "$1" >/dev/null 2>&1; }

has redis-server && exit 0
for conda in micromamba mamba conda; do
    has "$conda" && "$conda" create --yes --quiet --prefix "$PWD/.tools" --override-channels \
        --channel conda-forge redis-server && exit 0
done
has brew && brew install redis && exit 0
if [ "$(id -u)" = 0 ]; then
    has apt-get && apt-get update -qq && apt-get install -y -qq redis-server && exit 0
    has dnf && dnf install -y -q redis && exit 0
fi
cat >&2 <<'TEXT'
The tests need redis-server. Install it with one of these, and run them again:
    sudo apt-get install redis-server
    sudo dnf install redis
    brew install redis
    conda install -c conda-forge redis-server
TEXT
exit 1
