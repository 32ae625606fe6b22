PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: run install test test-all lint bench protos starters constraints redis tools clean

run: install
	@$(BIN)/zooserve serve

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Python 3.11 to 3.14 is needed: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

redis:
	@scripts/get_redis.sh

tools: redis
	@scripts/get_minio.sh
	@scripts/get_deploy_tools.sh
	@scripts/get_chromium.sh

test: install redis
	$(BIN)/pytest -m "not slow"

test-all: install tools
	$(BIN)/pytest

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Ray Serve and KServe listen on every interface, so the run gets a network with only loopback.
LOOPBACK_ONLY = unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' -
bench: install redis
	@test -n "$(DATA)" || { echo "usage: make bench DATA=folder-with-the-data-sets [ARGS=...]"; exit 2; }
	$(BIN)/python -m peers prepare $(DATA)
	$(LOOPBACK_ONLY) $(BIN)/python -m peers run $(DATA) $(ARGS)
	$(BIN)/python -m peers report

protos: install
	$(BIN)/python scripts/generate_protos.py

# Retrains the committed starter weights.
STARTER = $(BIN)/zooserve train --zoo "$$(mktemp -d)" --save-starter model_zoo/zoo_starters
starters: install
	@test -n "$(DATA)" || { echo "usage: make starters DATA=folder-with-the-data-sets"; exit 2; }
	$(STARTER) salary --data $(DATA)/salary/Salary.csv
	$(STARTER) mnist --data $(DATA)/mnist
	$(STARTER) cat-dog --data $(DATA)/cats_dogs
	$(STARTER) cat-dog --data $(DATA)/cats_dogs --arch mobilenet-small --name cat-dog-small \
		--cloud-model cat-dog
	$(STARTER) text-similarity --data $(DATA)/stsb --epochs 0

# TensorFlow needs a different h5py on each Python.
constraints:
	$(BIN)/pip freeze --exclude-editable --exclude h5py > constraints.txt

clean:
	rm -rf .venv .tools dist .*_cache .hypothesis
