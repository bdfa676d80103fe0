PYTHON ?= python3
BIN := .venv/bin
DATA := src/ordinate/datasets

.PHONY: demo app test bench bench-files bench-app figures simulate clean

demo: .venv/has-package
	$(BIN)/ordinate analyse $(DATA)/housetasks.csv --out demo/chores

app: .venv/has-formats
	$(BIN)/ordinate app

test: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

bench-files: .venv/has-bench
	$(BIN)/python -m benchmarks.large_files
	$(BIN)/python -m benchmarks.resampling

bench-app: .venv/has-test
	$(BIN)/python -m benchmarks.window

figures: .venv/has-test
	$(BIN)/python scripts/gallery.py
	$(BIN)/python scripts/pair_weights.py
	$(BIN)/python scripts/app_picture.py

simulate: .venv/has-package
	$(BIN)/python scripts/error_rates.py
	$(BIN)/python scripts/axis_rates.py
	$(BIN)/python scripts/column_rates.py
	$(BIN)/python scripts/constraint_rates.py
	$(BIN)/python scripts/wave_rates.py
	$(BIN)/python scripts/class_rates.py

clean:
	rm -rf .venv demo

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-package: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
