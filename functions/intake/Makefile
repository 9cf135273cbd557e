build-IntakeFunction:
	cp handler.py "$(ARTIFACTS_DIR)"
