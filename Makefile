PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
SCRIPT := src/varimap/report/script

.PHONY: install demo test test-all lint docs examples perf papers compiler

install: $(INSTALLED)

$(INSTALLED): pyproject.toml envs/requirements.txt
	@command -v $(PYTHON) >/dev/null || { echo "varimap needs Python 3.11 or later: $(PYTHON) was not found"; exit 2; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo "varimap needs Python 3.11 or later: try make PYTHON=python3.11"; exit 2; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "varimap needs Python's venv module: install python3-venv"; exit 2; }
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraint envs/requirements.txt --editable '.[dev]'
	@touch $@

compiler:
	@command -v $(firstword $(CC)) >/dev/null || { echo "varimap's probes need a C compiler: $(CC) was not found"; exit 2; }

demo: compiler install
	@$(BIN)/varimap run config/config.yaml

PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 8 --dist loadgroup

test: install
	$(PYTEST) -m "not slow"

# Only the checks of the report's script need Node.js. Without it, the test of accessibility skips.
NODE_TOOLS := node_modules/.installed
$(NODE_TOOLS): package.json
	@command -v npm >/dev/null || { echo "the checks of the report's script need Node.js: npm was not found"; exit 2; }
	npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

test-all: compiler install $(if $(shell command -v npm),$(NODE_TOOLS))
	$(PYTEST)

lint: install $(NODE_TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports
	node_modules/.bin/biome check --error-on-warnings $(SCRIPT)
	node_modules/.bin/tsc --project $(SCRIPT)

docs: install
	$(BIN)/varimap schema > config/study.schema.json
	$(BIN)/python docs/generate_reference.py > docs/reference.md
	$(BIN)/python docs/generate_exhibits.py > docs/papers/exhibits.md

examples: compiler install
	$(BIN)/python docs/generate_examples.py

perf: compiler install
	@status=0; for script in $(filter-out perf/harness.py,$(wildcard perf/*.py)); do \
		echo "== $$script"; $(BIN)/python $$script || status=1; done; exit $$status

papers: compiler install
	@status=0; for study in $(filter-out %-full.yaml,$(wildcard config/papers/*.yaml)); do \
		echo "== $$study"; $(BIN)/varimap run $$study || status=1; done; exit $$status
