# Each target makes its own virtual environment and installs what it needs.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-repair test test-rigs test-slow test-lowest lint lab web

demo: .venv/demo.installed
	-$(BIN)/logwitness train --prepare
	$(BIN)/logwitness demo

# Real servers under supervisord: `watch` repairs one fault, and hands over another.
demo-repair: .venv/lab.installed
	$(BIN)/python -m lab.demo

test: lint
	$(BIN)/pytest -m 'not slow and not rigs' --numprocesses logical --maxprocesses 4 --dist loadfile

test-rigs: .venv/test.installed
	$(BIN)/pytest -m 'rigs and not slow'

test-slow: .venv/test.installed
	$(BIN)/pytest -m slow

# The base install at the lowest versions that pyproject.toml allows: the providers, the runbooks and the demo.
test-lowest: .venv/test.installed
	$(BIN)/uv venv --quiet --clear .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable . "pytest>=8"
	.venv/lowest/bin/pytest tests/execution/llm/test_providers.py tests/execution/llm/test_runtimes.py \
		tests/rag/test_own_runbooks.py -k "not anthropic and not bedrock"
	.venv/lowest/bin/logwitness demo

lint: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Records the corpus again, from real servers and builds.
lab: .venv/test.installed
	$(BIN)/python -m lab

# Rebuilds the dashboard, which is committed so that users need no Node.
web:
	cd web && npm ci && npm run build

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/demo.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[fast]"
	$(BIN)/python -m compileall -q logwitness
	touch $@

.venv/lab.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[lab]"
	touch $@

.venv/test.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[all,dev]"
	$(BIN)/python -m compileall -q logwitness
	touch $@
