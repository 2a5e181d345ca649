PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow lint install

run: install
	$(BIN)/snakemake --cores all

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

install: .venv/installed

.venv/installed: envs/requirements.txt envs/requirements-dev.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --requirement envs/requirements.txt --requirement envs/requirements-dev.txt
	$(BIN)/pip install --no-deps --editable .
	touch $@
