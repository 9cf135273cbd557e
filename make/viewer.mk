.PHONY: test-browser

.tools/axe/node_modules/axe-core:
	scripts/system-package npm npm npm node
	npm install --silent --prefix .tools/axe --ignore-scripts --no-audit --no-fund axe-core@4.14.1

test-browser: install-dev .tools/axe/node_modules/axe-core .tools/sam/bin/sam
	scripts/install-tools
	scripts/system-package chromium chromium chromium chromium
	$(BIN)/pytest -m browser
