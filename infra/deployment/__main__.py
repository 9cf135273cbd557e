"""Usage: python -m infra.deployment deploy|report|invoke|api STACK [Parameter=value ...]"""

import argparse
import sys
from pathlib import Path

from infra.deployment import local
from infra.deployment.deploying import deploy, report
from infra.deployment.sam import Sam
from postil.errors import PostilError
from postil.storage.aws.account import Account


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cloud", type=Path, default=Path(".cloud"), help="the folder of `make cloud`")
    parser.add_argument("--function", default="api", help="for `invoke`")
    parser.add_argument("--event", type=Path, default=Path("infra/events/api.json"), help="for `invoke`")
    parser.add_argument("action", choices=["deploy", "report", "invoke", "api"])
    parser.add_argument("stack")
    parser.add_argument("parameters", nargs="*")
    options = parser.parse_args()
    sam = Sam(options.parameters)
    match options.action:
        case "deploy":
            deploy(options.stack, Account(), sam)
            report(options.stack)
        case "report":
            report(options.stack)
        case "invoke":
            local.invoke(sam, options.stack, options.cloud, options.function, options.event)
        case "api":
            local.serve_api(sam, options.stack, options.cloud)


try:
    main()
except PostilError as error:
    sys.exit(error.message)
except KeyboardInterrupt:
    sys.exit(130)
