PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
NPM := $(shell command -v npm)

.PHONY: demo test test-long lint app site notebooks results manual bench

demo: $(VENV)/.has-core
	$(BIN)/simcore run journeys skill=13 peril=4 --chance "days <= 7"

PYTEST := $(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

test: $(VENV)/.has-dev
	$(PYTEST) -m "not long"

test-long: $(VENV)/.has-dev
	$(PYTEST) -m long

lint: $(VENV)/.has-dev $(if $(NPM),node_modules)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(if $(NPM),npm run --silent lint,@echo "The JavaScript is not checked: that needs npm.")

app: $(VENV)/.has-app
	$(BIN)/simcore app

site: $(VENV)/.has-core
	$(BIN)/simcore site --out site

notebooks: $(VENV)/.has-notebooks
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/jupyter nbconvert --to notebook --execute --inplace \
		--ExecutePreprocessor.record_timing=False notebooks/*.ipynb

results: $(VENV)/.has-core
	for study in experiments/*.toml; do $(BIN)/simcore experiment $$study || exit; done

# Refreshes all that the manual shows: its reference tables, output, charts and screenshots.
manual: $(VENV)/.has-dev
	for system in journeys hexcrawl; do \
		$(BIN)/simcore describe $$system --out docs/$$system-reference.md --force || exit; done
	$(BIN)/python -m tests.manual
	$(BIN)/python -m tests.screenshots

bench: $(VENV)/.has-dev
	$(BIN)/python -m benchmarks $(ONLY)

node_modules: package.json
	npm install --silent
	touch $@

EXTRAS_app := [app]
EXTRAS_dev := [app,dev]
EXTRAS_notebooks := [notebooks]

$(VENV)/.has-%: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check -e ".$(EXTRAS_$*)"
	$(BIN)/python -m compileall -q simcore
	touch $@
