# What needs torch has an environment of its own, so that .venv shows that Postil works without it.

MODELS := .venv-models
# A folder with cranfield/, filings/ and contracts/; see docs/benchmarks.md.
DATA ?=
BENCHMARKS ?= serving annotating listing findings finding summing viewing reviewing reading sheet markdown formats adding multilingual relevance contracts recall scale hosted

.PHONY: test-models bench

$(MODELS)/.installed: pyproject.toml constraints.txt | $(VENV)/.installed-dev
	$(PYTHON) -m venv $(MODELS)
	$(MODELS)/bin/python -m pip install --quiet torch==2.13.0
	$(BIN)/uv pip install --quiet --python $(MODELS) --constraint constraints.txt --editable ".[dev,models,vision]"
	@touch $@

test-models: install $(MODELS)/.installed
	$(MODELS)/bin/pytest -m models

.tools/haiku/.installed:
	scripts/install-tools
	.tools/servers/bin/python3.12 -m venv .tools/haiku
	.tools/haiku/bin/python -m pip install --quiet haiku.rag-slim
	@touch $@

# Goes on past a missed target, and fails at the end.
bench: install-dev $(MODELS)/.installed .tools/haiku/.installed .tools/sam/bin/sam .tools/releases/ad45395/.installed
	@status=0; for name in $(BENCHMARKS); do \
		echo "== $$name"; BENCH_DATA=$(DATA) $(BIN)/python -m benchmarks.$$name || status=1; \
	done; exit $$status
