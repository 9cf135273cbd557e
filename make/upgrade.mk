# Each release is installed from this repository's history, with the versions that it pinned.

RELEASES := 4afa291 ad45395

.PHONY: test-upgrade

.tools/releases/%/.installed: | $(VENV)/.installed-dev
	$(PYTHON) -m venv $(@D)
	mkdir -p $(@D)/source
	git archive $* | tar -x -C $(@D)/source
	$(BIN)/uv pip install --quiet --python $(@D) --constraint $(@D)/source/constraints.txt $(@D)/source
	@touch $@

test-upgrade: install-dev $(RELEASES:%=.tools/releases/%/.installed)
	$(BIN)/pytest -n 2 -m upgrade
