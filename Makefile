ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
# Tests start many processes, and without cached bytecode each takes three times as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: train test lint reference benchmarks

train: .venv/installed
	$(BIN)/neuroevo train

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: .venv/installed
	$(BIN)/python -m docs.reference.generate

benchmarks: .venv/installed-dev
	$(BIN)/pip install --quiet --editable '.[box2d]'
	$(BIN)/python -m benchmarks

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv"
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | .venv/pyvenv.cfg
	@echo "Installing into .venv, with the development tools"
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	@touch $@ .venv/installed
