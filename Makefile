# Each target sets up .venv by itself. It needs Python 3.14 or newer: make demo PYTHON=python3.14
# The tests need ONNX Runtime, which has no build for 3.15, so .python-version names 3.14.
PYTHON ?= python3
AUTOGLUON_PYTHON ?= python3.13
DEMO_TIME ?= 30s
BIN := .venv/bin
# Left unset, OpenBLAS tunes itself to this processor, for nnlab and its peers alike.
MEASURING := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE

.PHONY: demo test generic sweep bench lab

demo: .venv/installed
	$(BIN)/nnlab auto mnist.small --time $(DEMO_TIME)
	$(BIN)/nnlab report latest
	$(BIN)/nnlab train configs/svm.yaml
	$(BIN)/nnlab report latest

test: .venv/installed-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n auto

# The numerical tests on code compiled for a processor without AVX.
generic: .venv/installed-test
	NUMBA_CPU_NAME=generic $(BIN)/pytest -n auto tests/compute tests/models tests/features

sweep: .venv/installed
	$(BIN)/nnlab sweep configs/sweeps/quick.yaml
	$(BIN)/nnlab report latest

# Only some of them: make bench ONLY="svm sweeps"
# Beside another checkout: make bench ONLY="--alone --against ../old"
bench: .venv/installed-bench .venv/autogluon/installed
	$(MEASURING) AUTOGLUON=.venv/autogluon/bin/python $(BIN)/python -m benchmarks $(ONLY)

lab: .venv/installed
	$(MEASURING) $(BIN)/python -m benchmarks.lab

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14) and \
		"nnlab needs Python 3.14 or newer. Name one, as in: make demo PYTHON=python3.14")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@ .venv/installed

# The peer of `nnlab auto` needs an older Python, and its own versions of NumPy, pandas and PyTorch.
.venv/autogluon/installed: | $(BIN)/pip
	$(AUTOGLUON_PYTHON) -m venv .venv/autogluon
	.venv/autogluon/bin/pip install --quiet --disable-pip-version-check \
		torch==2.13.0 'autogluon.tabular[lightgbm,catboost,xgboost]==1.6.3'
	@touch $@
