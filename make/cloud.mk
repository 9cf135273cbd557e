# The hosted stack: on AWS, and on loopback.

STACK ?= postil
# The template's parameters, such as "MaxWorkers=20 OcrLanguages=eng+deu".
PARAMETERS ?=
CLOUD ?= .cloud
API_SLACK ?= 0
FUNCTION ?= api
EVENT ?= infra/events/$(FUNCTION).json

export SAM_CLI_TELEMETRY = 0
SAM := .tools/sam/bin/sam
DEPLOYMENT = $(BIN)/python -m infra.deployment --cloud $(CLOUD)
OVERRIDES = $(if $(PARAMETERS),--parameter-overrides $(PARAMETERS))

.PHONY: deploy sam-build sam-invoke sam-api cloud test-cloud test-image

# In its own environment, since its pins would fight Postil's.
$(SAM): | $(BIN)/python
	$(PYTHON) -m venv .tools/sam
	.tools/sam/bin/python -m pip install --quiet aws-sam-cli==1.170.0

sam-build: $(SAM)
	PATH="$(CURDIR)/.tools/sam/bin:$$PATH" $(SAM) build $(OVERRIDES)

deploy: $(SAM) $(VENV)/.installed
	@$(DEPLOYMENT) deploy $(STACK) $(PARAMETERS)

# These two need Docker. They use `make cloud` while that runs, and otherwise the deployed STACK.
sam-invoke: $(SAM) $(VENV)/.installed
	@$(DEPLOYMENT) --function $(FUNCTION) --event $(EVENT) invoke $(STACK) $(PARAMETERS)

sam-api: $(SAM) $(VENV)/.installed
	@$(DEPLOYMENT) api $(STACK) $(PARAMETERS)

cloud: install-dev $(SAM)
	@exec $(BIN)/python -m infra.cloud --folder $(CLOUD) --api-slack $(API_SLACK)

test-cloud: install-dev $(SAM)
	scripts/install-tools
	$(BIN)/pytest -m "cloud and not browser"

# As root. The tests run on a network that has only loopback.
test-image: install-dev $(SAM)
	scripts/install-tools
	scripts/system-package ip iproute2 iproute iproute2mac
	$(SAM) validate --lint --region us-east-1
	PATH="$(CURDIR)/.tools/sam/bin:$$PATH" $(SAM) build IntakeFunction --build-dir .tools/zip
	.tools/servers/bin/python -m pip install --quiet --constraint constraints.txt --root-user-action ignore awslambdaric
	scripts/build-image
	unshare --net sh -c 'ip link set lo up && $(BIN)/pytest -m image'
