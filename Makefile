PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
LOWEST := .venv-lowest
LOWEST_TESTS := tests/lambdas tests/tables tests/formats/mail $(patsubst %,tests/%.py,server/test_scenarios \
	server/test_issuers text/test_language formats/plain/test_source_code formats/plain/test_markup_formats \
	formats/images/test_photos formats/web/test_html formats/pdf/test_pdf formats/office/test_docx)

# The tests start hundreds of processes, and without cached bytecode each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install install-dev run test test-slow test-lowest lint docs constraints

install: $(VENV)/.installed
	@$(BIN)/python -c "from postil.application.upkeep.doctor import fetch_model; fetch_model()"

install-dev: install $(VENV)/.installed-dev
	@scripts/system-package tesseract tesseract-ocr tesseract tesseract

run: install
	$(BIN)/postil serve examples --into examples

test: install-dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not (slow or cloud or image or browser or models or upgrade)"

test-slow: install-dev
	@scripts/system-package soffice libreoffice-calc libreoffice-calc libreoffice
	$(BIN)/pytest -m slow

# The lowest version that pyproject.toml allows of each direct dependency, under a sample of the tests.
test-lowest: install-dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
		pyproject.toml --extra aws --output-file $(LOWEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraint $(LOWEST)/pins.txt --editable ".[dev]"
	$(LOWEST)/bin/pytest -n 2 --dist loadfile -m "not cloud" -W ignore::DeprecationWarning $(LOWEST_TESTS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# The pages that are made from the code.
docs: install-dev
	$(BIN)/python -m scripts.make_reference

# Needs uv. Keeps the pins that still fit; delete the file first to upgrade everything.
constraints:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --quiet \
		--no-header --no-annotate --output-file constraints.txt
	uv pip compile layers/core/requirements.in --constraint constraints.txt --python-version 3.12 --quiet \
		--python-platform linux --no-header --no-annotate --output-file layers/core/requirements.txt

$(BIN)/python:
	@$(PYTHON) -c "import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else 'Postil needs Python 3.11 to 3.14: make PYTHON=python3.13')"
	@$(PYTHON) -c "import ensurepip" 2>/dev/null || scripts/system-package - python3-venv python3-pip python
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

$(VENV)/.installed-dev: $(VENV)/.installed
	$(PIP) --editable ".[dev]"
	@touch $@

include $(wildcard make/*.mk)
