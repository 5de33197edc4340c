PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Some extras need older versions of these, so they get a ceiling and not a pin.
HELD_BACK := cloudpickle|dbt-adapters|dbt-common|oauthlib|packaging|pydantic|pydantic-core|sqlglot

.PHONY: install demo test lint bench constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable '.[dev]'
	$(BIN)/python -m compileall -q pdq_assets resources sensors
	touch $@

demo: install
	test -f demo/pdq.yaml || $(BIN)/pdq init demo --example
	cd demo && ../$(BIN)/pdq run && ../$(BIN)/pdq report

# Unless told not to, xdist leaves for last the files with the fewest tests, which are the slowest.
test: install
	$(BIN)/pytest --numprocesses auto --dist loadscope --no-loadscope-reorder

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff check --preview --select PLC2701 .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For one part or another size: make bench BENCH="job --size 100000"
bench: install
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m benchmarks.whole_job $(BENCH)

# Pins what the tests need, at the versions installed now; run them before committing the result.
constraints:
	$(BIN)/uv pip freeze --quiet --python $(BIN)/python --exclude-editable > .venv/frozen.txt
	head -n 1 constraints.txt > .venv/pinned.txt
	$(BIN)/uv pip compile --quiet --python $(BIN)/python pyproject.toml --extra dev \
		--constraint .venv/frozen.txt --no-header --no-annotate >> .venv/pinned.txt
	sed -E 's/^($(HELD_BACK))==/\1<=/' .venv/pinned.txt > constraints.txt
	.ci/constraints
