"""Stands in for the `sam` command, in its own Python. For `sam local`, it prints what each container would be given.

SAM's own code parses the parameters, resolves the template and makes the variables. No container is started.
"""

import json
import sys
from pathlib import Path

from samcli.cli.types import CfnParameterOverridesType
from samcli.commands.local.lib.local_lambda import LocalLambdaRunner
from samcli.lib.providers.sam_function_provider import SamFunctionProvider
from samcli.lib.providers.sam_stack_provider import SamLocalStackProvider

words = sys.argv[1:]
if words[0] == "local":
    overrides = words[words.index("--parameter-overrides") + 1 :]
    parameters = CfnParameterOverridesType().convert(overrides, None, None)
    stacks, _ = SamLocalStackProvider.get_stacks("infra/template.yaml", parameter_overrides=parameters)
    provider = SamFunctionProvider(stacks)
    values = json.loads(Path(words[words.index("--env-vars") + 1]).read_text())
    runner = LocalLambdaRunner(
        None, provider, ".", ".", aws_region=words[words.index("--region") + 1], env_vars_values=values
    )
    print(json.dumps({each.name: runner._make_env_vars(each).resolve() for each in provider.get_all()}), flush=True)
    # The test uses the relay meanwhile.
    sys.stdin.read()
