PYTHON ?= python3
PORT ?= 8000
BIN := .venv/bin
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 15))'
PIP := $(BIN)/python -m pip --disable-pip-version-check --quiet

.PHONY: run test lint benchmark install pins

run: .venv/installed
	$(BIN)/costlab serve --port $(PORT) $(ARGS)

test: .venv/installed-dev
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks.solo
	$(BIN)/python -m benchmarks.rooms
	$(BIN)/python -m benchmarks.campaign
	$(BIN)/python -m benchmarks.live
	$(BIN)/python -m benchmarks.logs
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.gate
	$(BIN)/python -m benchmarks.gateway
	$(BIN)/python -m benchmarks.pipeline
	$(BIN)/python -m benchmarks.crowded
	$(BIN)/python -m benchmarks.soak

install: .venv/installed

# Needs uv. Run it after changing the dependencies in pyproject.toml.
COMPILE := uv pip compile pyproject.toml --universal --python-version 3.15 --no-header --no-annotate --quiet
pins:
	$(COMPILE) --group build --output-file requirements.txt
	$(COMPILE) --group build --all-extras --constraint requirements.txt --output-file requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) $(NEW_ENOUGH) || { echo "costlab needs Python 3.15 or later. Name one, as in: make run PYTHON=python3.15" >&2; exit 1; }
	@echo "Installing into .venv. This takes about a minute, once."
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python $(NEW_ENOUGH) || $(PYTHON) -m venv --clear .venv
	@$(PIP) install --requirement requirements.txt
	@$(PIP) install --no-deps --no-build-isolation --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	@$(PIP) install --requirement requirements-dev.txt
	@touch $@
