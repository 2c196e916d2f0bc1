# Each target makes its own virtual environment and installs what it needs.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint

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

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[fast]"
	touch $@

.venv/test.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	touch $@
