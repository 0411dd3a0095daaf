# Every target installs what it needs first. See docs/developing.md.
PYTHON ?= python3
VENV ?= .venv

APP := appliance/web/app
PAGE := appliance/web/static/index.html
NODE_MODULES := $(APP)/node_modules/.package-lock.json
NEED := PYTHON=$(PYTHON) sh packaging/need.sh

.PHONY: demo install test bench lint format page wheel models test-v4l2 clean build-tools test-tools
.NOTPARALLEL:

demo: install
	$(VENV)/bin/rinkside demo

install: $(VENV)/.installed $(PAGE)

test: test-tools lint $(PAGE)
	$(VENV)/bin/pytest

lint: $(VENV)/.installed-dev $(NODE_MODULES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	npm --prefix $(APP) run check

format: $(VENV)/.installed-dev $(NODE_MODULES)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	npm --prefix $(APP) run format

page: $(PAGE)

wheel: $(VENV)/.installed-dev
	$(VENV)/bin/hatchling build --target wheel

models: $(VENV)/.installed
	$(VENV)/bin/python -m appliance.training

bench: $(VENV)/.installed-dev
	$(VENV)/bin/python -m tests.bench.accuracy
	$(VENV)/bin/python -m tests.bench.packs

# Boots a guest kernel with a virtual camera. Needs root and takes minutes, so `test` leaves it out.
test-v4l2:
	tests/video/v4l2/run.sh

clean:
	rm -rf $(VENV) $(APP)/node_modules $(dir $(PAGE)) dist

build-tools:
	@$(NEED) python3-venv npm

test-tools:
	@$(NEED) python3-venv npm mosquitto chromium ffmpeg

$(VENV)/bin/pip: | build-tools
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --editable '.[dev]'
	touch $@ $(VENV)/.installed

$(NODE_MODULES): $(APP)/package-lock.json | build-tools
	npm --prefix $(APP) ci --ignore-scripts --no-audit --no-fund

$(PAGE): $(NODE_MODULES) $(APP)/build.mjs $(wildcard $(APP)/src/*)
	npm --prefix $(APP) run build
