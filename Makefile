PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint model lock

demo: .venv/.base
	@$(BIN)/ctreg demo

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

model: .venv/.dev
	$(BIN)/ctreg train --recipe corpus/recipe.toml --output extractor/model

# Pins what is installed, so upgrade or add a package in .venv first.
lock:
	$(BIN)/python requirements/lock.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ctreg needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base .venv/.dev: .venv/.%: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $< --editable .
	@touch $@
