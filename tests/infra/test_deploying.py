"""`make deploy`, with stand-ins for SAM, Docker and an AWS account. botocore holds the replies to AWS's own shapes."""

import json
import os
import sys
from datetime import datetime

import boto3
import pytest
from botocore.stub import Stubber

from infra.cloud.template import Template
from infra.deployment.deploying import deploy
from infra.deployment.sam import Sam
from infra.deployment.workers import fit
from postil.errors import PostilError
from postil.storage.aws.account import Account

THEN = datetime(2026, 1, 1)
CAPPED = (
    "Resource handler returned message: \"'MemorySize' value failed to satisfy constraint: "
    'Member must have value less than or equal to 512 (Service: Lambda, Status Code: 400)"'
)
REPOSITORY = "postil0a1b2c3d/apifunction0a1b2c3drepo"


class StandIn:
    """An account that gives the replies it is told to, in order, and programs that note how they were called."""

    def __init__(self, folder):
        self.folder = folder
        self.account = Account(boto3.Session("testing", "testing", region_name="eu-west-1"), "http://127.0.0.1:9")
        self.services = {
            name: Stubber(self.account.client(name)) for name in ("sts", "lambda", "ecr", "cloudformation")
        }
        for service in self.services.values():
            service.activate()
        self.program("docker")
        self.program("sam")

    def program(self, name, fails_at=None):
        script = f"""#!{sys.executable} -S
import json, sys
print(json.dumps(sys.argv[1:]), file=open(__file__ + ".calls", "a"))
sys.exit(sys.argv[1] == {fails_at!r})
"""
        (self.folder / name).write_text(script)
        (self.folder / name).chmod(0o755)

    def signs_in(self):
        self.services["sts"].add_response("get_caller_identity", {"Account": "123456789012"})

    def has(self, quota, reserved=0):
        self.signs_in()
        limits = {"ConcurrentExecutions": quota, "UnreservedConcurrentExecutions": quota - reserved}
        self.services["lambda"].add_response("get_account_settings", {"AccountLimit": limits})

    def shows(self, status, **parameters):
        stacks = self.services["cloudformation"]
        if status is None:
            stacks.add_client_error("describe_stacks", "ValidationError")
            return
        listed = [{"ParameterKey": key, "ParameterValue": value} for key, value in parameters.items()]
        stack = {"StackName": "postil", "CreationTime": THEN, "StackStatus": status, "Parameters": listed}
        stacks.add_response("describe_stacks", {"Stacks": [stack]})

    def expects_deletion(self):
        self.services["cloudformation"].add_response("delete_stack", {}, {"StackName": "postil"})
        self.shows(None)

    def has_events(self, *events):
        usual = {"StackId": "s", "EventId": "e", "StackName": "postil", "Timestamp": THEN}
        fields = ("LogicalResourceId", "ResourceStatus", "ResourceStatusReason")
        listed = [usual | dict(zip(fields, event, strict=True)) for event in events]
        self.services["cloudformation"].add_response("describe_stack_events", {"StackEvents": listed})

    def has_functions(self, *codes):
        usual = {"LogicalResourceId": "F", "Timestamp": THEN, "ResourceStatus": "CREATE_COMPLETE"}
        listed = [usual | {"ResourceType": "AWS::Lambda::Function", "PhysicalResourceId": "f"} for _ in codes]
        self.services["cloudformation"].add_response("describe_stack_resources", {"StackResources": listed})
        for code in codes:
            self.services["lambda"].add_response("get_function", {"Code": code})

    def deploy(self, *parameters):
        deploy("postil", self.account, Sam(parameters, program=self.folder / "sam"))
        self.is_spent()

    def refusal(self, *parameters):
        with pytest.raises(PostilError) as caught:
            self.deploy(*parameters)
        return caught.value.message

    def is_spent(self):
        for service in self.services.values():
            service.assert_no_pending_responses()

    @property
    def sam_calls(self):
        path = self.folder / "sam.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    @property
    def parameters(self):
        words = self.sam_calls[-1]
        return dict(word.split("=", 1) for word in words[words.index("--parameter-overrides") + 1 :])


@pytest.fixture
def aws(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return StandIn(tmp_path)


def most_workers(parameters):
    """As the template itself has it."""
    functions = Template(parameters=parameters).of_type("AWS::Serverless::Function").values()
    events = [event for each in functions for event in each["Properties"]["Events"].values() if event["Type"] == "SQS"]
    sources = [event["Properties"] for event in events if event["Properties"].get("Enabled", True)]
    return sum(int(source["ScalingConfig"]["MaximumConcurrency"]) for source in sources)


@pytest.mark.parametrize(
    ("quota", "reserved", "given", "workers"),
    [(10, 0, [], 8), (10, 0, ["MaxWorkers=20"], 8), (50, 0, [], 36), (1000, 0, [], 90), (1000, 900, [], 72)],
)
def test_the_workers_fit_a_new_account_and_an_old_one(aws, capsys, quota, reserved, given, workers):
    aws.has(quota, reserved)
    aws.shows(None)
    aws.has_functions()
    aws.deploy("OAuthScopes=openid library", *given)
    assert [call[0] for call in aws.sam_calls] == ["build", "deploy"]
    assert aws.sam_calls[1][1:5] == ["--stack-name", "postil", "--region", "eu-west-1"]
    assert (most_workers(aws.parameters), aws.parameters["OAuthScopes"]) == (workers, '"openid library"')
    assert ("Service Quotas" in capsys.readouterr().out) == (workers < 90)


def test_every_quota_leaves_the_api_room():
    for quota in range(10, 200):
        fitted = fit(quota, 1000)
        assert fitted.per_queue >= 2 and fitted.total <= quota - 2
        assert fitted.are_shared == (quota < 22)


@pytest.mark.parametrize(("earlier", "workers"), [(("20", "false"), 180), (("2", "true"), 90)])
def test_an_update_keeps_the_owners_number_of_workers_but_not_a_new_accounts(aws, earlier, workers):
    aws.has(1000)
    aws.shows("UPDATE_COMPLETE", OcrLanguages="eng", MaxWorkers=earlier[0], SharedWorkers=earlier[1])
    aws.has_functions()
    aws.deploy()
    assert most_workers(aws.parameters) == workers


def test_an_update_builds_the_image_with_the_stacks_model_and_languages_unless_others_are_given(aws):
    aws.has(1000)
    aws.shows("UPDATE_COMPLETE", OcrLanguages="eng+deu", Model="multilingual", Extras="vision", TorchIndex="")
    aws.has_functions()
    aws.deploy("OcrLanguages=fra")
    built_with = [word for word in aws.sam_calls[0] if word.startswith(("OcrLanguages", "Model", "Extras", "Torch"))]
    assert sorted(built_with) == ["Extras=vision", "Model=multilingual", "OcrLanguages=fra"]


def test_nothing_is_built_with_bad_credentials(aws):
    aws.services["sts"].add_client_error("get_caller_identity", "ExpiredToken")
    assert ("credentials" in aws.refusal(), aws.sam_calls) == (True, [])


@pytest.mark.parametrize(("fails_at", "remedy"), [("info", "Start it"), ("buildx", "buildx"), (None, "Install it")])
def test_nothing_is_built_without_docker(aws, fails_at, remedy):
    aws.signs_in()
    aws.program("docker", fails_at)
    if fails_at is None:
        (aws.folder / "docker").unlink()
    assert (remedy in aws.refusal(), aws.sam_calls) == (True, [])


@pytest.mark.parametrize(
    ("quota", "status", "parameters", "cause"),
    [
        (5, None, {}, "needs 10"),
        (1000, "ROLLBACK_COMPLETE", {}, "not Postil's"),
        (1000, "UPDATE_IN_PROGRESS", {"OcrLanguages": "eng"}, "busy"),
        (1000, "ROLLBACK_FAILED", {"OcrLanguages": "eng"}, "stuck"),
    ],
)
def test_nothing_is_built_or_deleted_where_it_cannot_be_deployed(aws, quota, status, parameters, cause):
    aws.has(quota)
    aws.shows(status, **parameters)
    assert (cause in aws.refusal(), aws.sam_calls) == (True, [])


def test_a_cap_on_memory_is_explained_and_leaves_no_stack_in_the_way(aws):
    aws.has(10)
    aws.program("sam", fails_at="deploy")
    aws.shows(None)
    aws.shows("ROLLBACK_COMPLETE", OcrLanguages="eng")
    aws.has_events(
        ("OcrFunction", "CREATE_FAILED", "Resource creation cancelled"),
        ("ApiFunction", "CREATE_FAILED", CAPPED),
        ("postil", "CREATE_IN_PROGRESS", "User Initiated"),
    )
    aws.expects_deletion()
    assert "MemorySize=512" in aws.refusal()
    aws.is_spent()
    assert {function.megabytes for function in Template(parameters={"MemorySize": 512}).functions.values()} == {512}


def test_a_failed_update_deletes_nothing_and_is_not_blamed_on_an_earlier_cause(aws):
    aws.has(1000)
    aws.program("sam", fails_at="deploy")
    aws.shows("CREATE_COMPLETE", OcrLanguages="eng")
    aws.shows("UPDATE_ROLLBACK_COMPLETE", OcrLanguages="eng")
    aws.has_events(
        ("Table", "UPDATE_FAILED", "Denied"),
        ("postil", "UPDATE_IN_PROGRESS", "User Initiated"),
        ("ApiFunction", "UPDATE_FAILED", CAPPED),
    )
    assert aws.refusal().endswith("Table: Denied")


def test_a_stack_that_was_rolled_back_earlier_is_deleted_first(aws):
    aws.has(1000)
    aws.shows("ROLLBACK_COMPLETE", OcrLanguages="eng")
    aws.expects_deletion()
    aws.has_functions()
    aws.deploy()


def test_old_images_go_but_never_the_one_in_use_nor_any_of_a_shared_repository(aws):
    aws.has(1000)
    aws.shows(None)
    images = [{"ResolvedImageUri": f"registry.example/{name}@sha256:2"} for name in (REPOSITORY, "team/shared")]
    aws.has_functions(*images, {"RepositoryType": "S3"})
    pushed = [{"imageDigest": f"sha256:{day}", "imagePushedAt": THEN.replace(day=day)} for day in (6, 1, 4, 2, 5, 3)]
    aws.services["ecr"].add_response("describe_images", {"imageDetails": pushed})
    deleted = {"repositoryName": REPOSITORY, "imageIds": [{"imageDigest": "sha256:1"}, {"imageDigest": "sha256:3"}]}
    aws.services["ecr"].add_response("batch_delete_image", {}, deleted)
    aws.deploy()


def test_the_region_is_the_one_that_the_aws_cli_would_use(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "ap-south-1")
    assert os.environ["AWS_DEFAULT_REGION"] != "ap-south-1"
    assert Account().s3.meta.region_name == "ap-south-1"


def test_a_profile_from_aws_login_gets_as_far_as_its_session(tmp_path, monkeypatch):
    """Without boto3's `crt` extra it fails before that, for a missing dependency."""
    (tmp_path / "config").write_text("[default]\nlogin_session = arn:aws:iam::123456789012:user/ada\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "none"))
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(PostilError, match="session could not be renewed"):
        Account().client("sts")
