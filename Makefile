PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo airflow test lint model linker confidence lock bench

demo: .venv/.base
	@$(BIN)/ctreg demo

airflow: .venv/.airflow
	@$(BIN)/ctreg airflow

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy

model: .venv/.dev
	$(BIN)/ctreg train --recipe corpus/recipe.toml --output extractor/model

# The first release's tagger never trained on corpus/reports, so the linker meets its mistakes there and learns to bear them.
linker: .venv/.dev
	mkdir -p build/first-tagger
	git archive f216a75:extractor/model | tar -x -C build/first-tagger
	$(BIN)/ctreg train-linker corpus --tagger build/first-tagger --output extractor/model/linker

confidence: .venv/.dev
	$(BIN)/python -m extractor.training.confidence

bench: .venv/.dev build/peers/.ready
	@$(BIN)/python -m benchmarks.speed $(BENCH)

build/peers/.ready: benchmarks/speed/peers.txt
	$(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

# Pins what is installed, so upgrade or add a package in .venv first.
lock:
	$(BIN)/python requirements/lock.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("ctreg needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.base .venv/.airflow .venv/.dev: .venv/.%: requirements/%.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $< --editable .
	@touch $@

# The secrets of docker-compose.yml, in a form that is safe in a URL and valid as a Fernet key.
.env:
	@umask 077; $(PYTHON) -c 'import secrets, sys; print(*(f"{name}={secrets.token_urlsafe(32)}" + "=" * (name == "FERNET_KEY") for name in sys.argv[1:]), sep="\n")' \
		REGISTRY_PASSWORD SOURCE_PASSWORD METADATA_PASSWORD REDIS_PASSWORD API_SECRET JWT_SECRET FERNET_KEY > $@
