PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: study install test test-slow test-slurm lint bench

study: install
	$(BIN)/dvc repro
	@echo "The report is in $(CURDIR)/data/report/index.html"

install: .venv/.installed

.venv/.installed: pyproject.toml setup.py constraints.txt $(wildcard src/samelaw/_ext/*.p[xy][dx])
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest -n auto -m 'not slow'

test-slow: install
	$(BIN)/pytest -n auto -m slow

# Starts a Slurm of one node on loopback, sweeps on it, and stops it.
test-slurm: install
	@command -v sbatch >/dev/null || { echo "Install munge, slurmctld, slurmd and slurm-client"; exit 1; }
	$(BIN)/pytest tests/team/test_slurm.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint src/samelaw/_ext
	$(BIN)/mypy

bench: install
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest benchmarks --benchmark-timer=time.process_time \
		--benchmark-columns=min,median,rounds
