PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
# One more than the cores, since many tests wait on a server.
WORKERS ?= $(shell $(PYTHON) -c "import os; print(min(os.cpu_count() + 1, 8))")

# Tests start hundreds of processes, and each would compile the whole source again.
unexport PYTHONDONTWRITEBYTECODE

QUICK := -m "not slow and not external and not long"
CORE_TESTS := tests/behaviour tests/client tests/udp tests/results/test_sequence.py tests/wire tests/results/test_recorder.py tests/runs/test_simulated.py
PLATFORM_TESTS := tests/behaviour tests/client tests/udp tests/platform

.PHONY: run compile test test-pure test-slow test-long test-libuv test-wine test-lowest lint pins

run: $(READY)
	$(BIN)/sparring run

# Until this is done, an edit to a compiled module makes all of them run as pure Python.
compile: $(READY)
	$(BIN)/sparring --version | grep -qF "(compiled)" || $(BIN)/python setup.py --quiet build_ext --inplace

test: compile
	$(BIN)/pytest -n $(WORKERS) --dist worksteal $(QUICK)

test-pure: $(READY)
	SPARRING_PURE_PYTHON=1 $(BIN)/pytest -n $(WORKERS) --dist worksteal $(QUICK) $(CORE_TESTS)

test-slow: compile
	$(BIN)/pytest -n $(WORKERS) --dist worksteal -m "slow or external"

test-long: compile
	$(BIN)/pytest -m long

# gevent's event loop on Windows.
test-libuv: compile
	GEVENT_LOOP=libuv $(BIN)/pytest -n $(WORKERS) --dist worksteal $(PLATFORM_TESTS)

test-wine: $(READY)
	.ci/wine $(PLATFORM_TESTS)

# Each declared dependency at its lower bound. The test tools come second, and leave those as they are.
test-lowest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable ".[protobuf,mongo]"
	$(BIN)/uv pip freeze --quiet --python .venv-lowest --exclude-editable > .venv-lowest/pins.txt
	$(BIN)/uv pip install --quiet --python .venv-lowest --constraint .venv-lowest/pins.txt --editable ".[dev]"
	.venv-lowest/bin/pytest -n $(WORKERS) --dist worksteal $(QUICK)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@

pins:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	echo "# The versions that a checkout installs and is tested with. Written by 'make pins'." > constraints.txt
	$(BIN)/pip freeze --exclude-editable --exclude setuptools >> constraints.txt
	touch $(READY)
