.PHONY: test-browser

.tools/axe/node_modules/axe-core:
	scripts/system-package npm npm npm node
	npm install --silent --prefix .tools/axe --ignore-scripts --no-audit --no-fund axe-core@4.14.1

# What a chat needs to show an MCP App, as one script for the tests' host page.
.tools/apps/app-bridge.js:
	scripts/system-package npm npm npm node
	npm install --silent --prefix .tools/apps --ignore-scripts --no-audit --no-fund \
	    @modelcontextprotocol/ext-apps@2.2.0 esbuild@0.28.2
	cd .tools/apps && node_modules/.bin/esbuild @modelcontextprotocol/ext-apps/app-bridge --bundle \
	    --global-name=extApps --log-level=warning --outfile=app-bridge.js

test-browser: install-dev .tools/axe/node_modules/axe-core .tools/apps/app-bridge.js .tools/sam/bin/sam
	scripts/install-tools
	scripts/system-package chromium-headless-shell chromium-headless-shell chromium chromium
	command -v firefox >/dev/null || scripts/system-package firefox-esr firefox-esr firefox firefox
	$(BIN)/pytest -n 2 --dist loadgroup -m browser
