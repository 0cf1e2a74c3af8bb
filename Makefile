PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# One more than the cores, since many tests wait on a server.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(min(os.cpu_count() + 1, 8))")

# Tests start hundreds of processes, and each would compile the whole source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-long lint pins

run: $(READY)
	$(BIN)/sparring run

test: $(READY)
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "not slow and not external and not long"

test-slow: $(READY)
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "slow or external"

test-long: $(READY)
	$(BIN)/pytest -m long

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

pins:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	echo "# The versions that a checkout installs and is tested with. Written by 'make pins'." > constraints.txt
	$(BIN)/pip freeze --exclude-editable --exclude setuptools >> constraints.txt
	touch $(READY)
