# Each target makes its own virtual environment and installs what it needs.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint web

demo: .venv/demo.installed
	-$(BIN)/logwitness train --prepare
	$(BIN)/logwitness demo

test: lint
	$(BIN)/pytest

test-slow: .venv/test.installed
	$(BIN)/pytest -m slow

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rebuilds the dashboard, which is committed so that users need no Node.
web:
	cd web && npm ci && npm run build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[fast]"
	$(BIN)/python -m compileall -q logwitness
	touch $@

.venv/test.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	$(BIN)/python -m compileall -q logwitness
	touch $@
