PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install run test test-slow lint bench pins

install: .venv/installed

# MLflow reads its usage-reporting switch from the environment only, so a .pth file sets it for all of .venv.
.venv/installed: pyproject.toml requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet $$(grep '^uv==' requirements.txt)
	.venv/bin/uv pip install --quiet --python .venv --compile-bytecode -r requirements.txt -e .
	.venv/bin/python -m compileall -q src
	echo "import os; os.environ.setdefault('MLFLOW_DISABLE_TELEMETRY', 'true')" \
		> "$$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/no_usage_reports.pth"
	touch $@

run: install
	test -d data || habcast simulate
	dvc repro
	habcast forecast
	@printf '%s\n' '' \
		'habcast trained and registered the models, tested them on held-out seasons, and wrote a forecast.' \
		'Open next:' \
		"  The bulletin     $$(ls -t forecasts/*/bulletin.html | head -1)" \
		'  The skill report reports/report.html' \
		'  The data checks  reports/validation/data_docs/index.html' \
		'  The searches     .venv/bin/mlflow ui'

test: install
	pytest -n 2 --dist loadgroup --ignore tests/operations

test-slow: install
	pytest -n 2 --dist loadfile tests/operations --durations 20

lint: install
	ruff check .
	ruff format --check .
	mypy
	lint-imports

bench: install
	python -m benchmarks $(ONLY)

pins:
	.venv/bin/uv pip compile --quiet pyproject.toml --upgrade --all-extras --universal --python-version $(PYTHON_VERSION) \
		--no-header --no-annotate -o requirements.txt
