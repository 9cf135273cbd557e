"""The stack as it is deployed in a new account."""

import pytest

from infra.cloud.stack import Cloud
from postil.cli.stack_checks import examine_deployment
from postil.settings import Settings

pytestmark = pytest.mark.cloud


def test_one_function_does_every_step_and_clears_what_a_crash_left(tmp_path, monkeypatch):
    cloud = Cloud(tmp_path / "logs", parameters={"SharedWorkers": "true", "MaxWorkers": 2}, name="small")
    left = cloud.fleets["extract"].instances[0].temporary / "postil-scratch/large.pdf"
    left.parent.mkdir()
    left.touch()
    with cloud:
        monkeypatch.setenv("AWS_ENDPOINT_URL", cloud.aws.endpoint_url)
        checks = list(examine_deployment(Settings(stack=cloud.stack.name)))
        assert [check.ok for check in checks] == [True] * 3, checks
        started = {name for name, fleet in cloud.fleets.items() if any(each.process for each in fleet.instances)}
        assert started == {"api", "intake", "extract"}
        assert left.parent.exists() and not left.exists()
    assert cloud.permissions.denied == []
