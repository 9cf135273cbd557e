# For `sam build`. The wheels are Lambda's, whatever machine builds the layer.
build-CoreLayer:
	python3 -m pip install --quiet --no-deps --no-compile --requirement requirements.txt --target "$(ARTIFACTS_DIR)/python" \
		--python-version 3.12 --only-binary :all: --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64
	cp -R postil "$(ARTIFACTS_DIR)/python/"
	find "$(ARTIFACTS_DIR)" -name __pycache__ -prune -exec rm -r {} +
