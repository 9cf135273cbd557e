# Each release is installed from this repository's history, with the versions that it pinned.

RELEASES := 4afa291

.PHONY: test-upgrade

.tools/releases/%/.installed:
	$(PYTHON) -m venv $(@D)
	mkdir -p $(@D)/source
	git archive $* | tar -x -C $(@D)/source
	$(@D)/bin/python -m pip install --quiet --constraint $(@D)/source/constraints.txt $(@D)/source
	@touch $@

test-upgrade: install-dev $(RELEASES:%=.tools/releases/%/.installed)
	$(BIN)/pytest -n 2 -m upgrade
