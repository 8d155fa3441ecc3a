PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: install demo test test-local test-hadoop lint drills bench requirements

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(INSTALL) --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q tasks
	$(BIN)/python -m weipulse.warmup
	touch $@

demo: install
	$(BIN)/weipulse demo --home .demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Hadoop's tests get a process of their own: HDFS's JVM and Airflow both want its signals.
# Each process spends much of its time waiting, so they run side by side.
test: lint
	$(MAKE) --jobs=2 --output-sync=target --no-print-directory test-local test-hadoop

test-local: install
	$(BIN)/pytest -m "not drill and not hadoop"

test-hadoop: install
	$(BIN)/pytest -m "not drill and hadoop"

drills: install
	$(BIN)/pytest -m "drill and not hadoop"
	$(BIN)/pytest -m "drill and hadoop"

# make bench ONLY="patterns topics" runs some of them.
bench: install
	$(INSTALL) --constraint requirements.txt --editable ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

requirements:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra dev pyproject.toml --output-file requirements.txt
