PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench

# Replay, audit and report the starter. Needs no key, and once installed no network.
run: $(VENV)/.run
	$(BIN)/harness check

test: $(VENV)/.test
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# In an environment of its own, because cassetter and pytest-recording cannot share one.
bench:
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/python -m pip install --quiet --editable '.[bench,predict,optimize,inspect]'
	$(VENV)-bench/bin/python -m benchmarks $(DATA) $(ARGS)

$(VENV)/.run: TARGET = .
$(VENV)/.test: TARGET = .[test,predict,cluster,optimize,inspect]
$(VENV)/.lint: TARGET = .[lint,predict,cluster,optimize,inspect]
$(VENV)/.run $(VENV)/.test $(VENV)/.lint: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '$(TARGET)'
	touch $@
