"""`make cloud`: runs the hosted stack on loopback until it is interrupted. What it stores is gone afterwards."""

import argparse
import json
import logging
import os
import shlex
import shutil
import signal
import threading
from pathlib import Path

from infra.cloud.aws import environment
from infra.cloud.stack import Cloud


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(".cloud"), help="for stack.json and the functions' logs")
    parser.add_argument("--port", type=int, default=0, help="the gateway's; default, any that is free")
    parser.add_argument("--api-slack", type=int, default=0, help="seconds that a request gets beyond AWS's limit")
    options = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # Whatever here is not handed moto's address must still not find the developer's own account.
    for name in [name for name in os.environ if name.startswith(("AWS_", "POSTIL_"))]:
        del os.environ[name]
    os.environ.update(environment("http://127.0.0.1:9"))
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())

    described, logs = options.folder / "stack.json", options.folder.resolve() / "logs"
    described.unlink(missing_ok=True)
    shutil.rmtree(logs, ignore_errors=True)
    with Cloud(logs, options.port, api_slack=options.api_slack) as cloud:
        facts = {
            "mcp_url": cloud.mcp_url,
            "key": cloud.key,
            "bucket": cloud.stack.bucket,
            "endpoint_url": cloud.aws.endpoint_url,
            "stack": cloud.stack.name,
        }
        # Whoever waits for the file must not read half of it.
        described.with_suffix(".new").write_text(json.dumps(facts, indent=2))
        described.with_suffix(".new").replace(described)
        variables = shlex.join(f"{name}={value}" for name, value in environment(cloud.aws.endpoint_url).items())
        print(f"MCP     {cloud.mcp_url}\nViewer  {cloud.gateway.url}/\nKey     {cloud.key}")
        print(f"Inbox   s3://{cloud.stack.bucket}/inbox/WORKSPACE/COLLECTION/\nLogs    {logs}")
        print(f"For `aws` and `postil --stack {cloud.stack.name}`: export {variables}", flush=True)
        # A signal may reach another thread. Its handler then runs only when this one next wakes.
        while not stop.wait(0.5):
            pass
        described.unlink(missing_ok=True)


main()
