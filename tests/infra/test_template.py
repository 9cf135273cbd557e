"""What moto cannot show of the template. `make test-image` also lints it."""

import re
from pathlib import Path

import pytest

from infra.cloud.permissions import Permissions
from infra.cloud.template import Template
from postil.lambdas.runtime import Resources
from postil.settings import DEFAULT_MODEL, Settings
from postil.storage.aws.sqs import DEAD, LANES
from postil.storage.queue import MAX_DELIVERIES

PROJECT = Path(__file__).parents[2]
TEMPLATE = Template("name")
QUEUES = {each["Properties"]["QueueName"]: each["Properties"] for each in TEMPLATE.of_type("AWS::SQS::Queue").values()}
BUCKET = "arn:aws:s3:::name-123456789012-us-east-1"


def test_data_is_private_encrypted_recoverable_and_outlives_the_stack():
    bucket, table = TEMPLATE.of_type("AWS::S3::Bucket", "AWS::DynamoDB::Table").values()
    assert all(each["DeletionPolicy"].startswith("Retain") for each in (bucket, table))
    bucket, table = bucket["Properties"], table["Properties"]
    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    assert bucket["VersioningConfiguration"]["Status"] == "Enabled"
    assert bucket["BucketEncryption"] and table["SSESpecification"]["SSEEnabled"]
    assert table["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"]
    assert all(queue["SqsManagedSseEnabled"] for queue in QUEUES.values())


def test_every_lane_feeds_a_function_that_fits_its_timeout_and_has_a_watched_dead_letter_queue():
    fed = {queue: function for function in TEMPLATE.functions.values() for queue in function.queues}
    assert set(fed) == {f"name-{lane}" for lane in (*LANES, DEAD, "inbox")}
    watched = {
        dimension["Value"]
        for each in TEMPLATE.of_type("AWS::CloudWatch::Alarm").values()
        for dimension in each["Properties"].get("Dimensions", [])
    }
    for name, function in fed.items():
        assert QUEUES[name]["VisibilityTimeout"] >= 6 * function.timeout
        if name != f"name-{DEAD}":
            assert QUEUES[name]["RedrivePolicy"]["maxReceiveCount"] == MAX_DELIVERIES
            assert QUEUES[name]["RedrivePolicy"]["deadLetterTargetArn"].rpartition(":")[2] in watched


def test_every_queue_event_is_capped_and_reports_its_failures_one_by_one():
    functions = Template(parameters={"MaxWorkers": 7}).of_type("AWS::Serverless::Function").values()
    events = [event for each in functions for event in each["Properties"]["Events"].values() if event["Type"] == "SQS"]
    assert [each["Properties"]["ScalingConfig"] for each in events] == [{"MaximumConcurrency": 7}] * 9
    assert all(each["Properties"]["FunctionResponseTypes"] == ["ReportBatchItemFailures"] for each in events)


@pytest.mark.parametrize("function", TEMPLATE.functions.values(), ids=TEMPLATE.functions)
def test_a_role_names_its_actions_and_resources_and_can_destroy_no_history(function):
    assert not re.search(r"'\*'|\w:\*|Scan|DeleteObjectVersion|DeleteTable|PurgeQueue", str(function.statements))
    allows = Permissions(TEMPLATE).allows
    assert allows(function.name, "s3:GetObject", f"{BUCKET}/inbox/a") == (function.name in ("intake", "extract"))
    assert not any(allows(function.name, action, f"{BUCKET}/inbox/a") for action in ("s3:PutObject", "s3:DeleteObject"))
    for queue in QUEUES:
        arn = f"arn:aws:sqs:us-east-1:123456789012:{queue}"
        assert allows(function.name, "sqs:ReceiveMessage", arn) == (queue in function.queues)


def test_the_functions_get_only_variables_that_the_code_reads():
    read = {f"POSTIL_{name.upper()}" for name in Settings.model_fields}
    needed = {f"STACK_{name.upper()}" for name in Resources.model_fields}
    for function in TEMPLATE.functions.values():
        assert needed <= set(function.variables) <= needed | read
        assert function.variables["POSTIL_MODEL"] == DEFAULT_MODEL


@pytest.mark.parametrize("size", [512, 1024, 3008])
@pytest.mark.parametrize("shared", ["false", "true"])
def test_each_function_has_the_memory_that_it_was_measured_to_need_and_a_tenth_to_spare(shared, size):
    # The peaks of `benchmarks.memory`, in megabytes.
    peaks = {"api": 462, "index": 279, "embed": 197, "ocr": 336, "intake": 96}
    peaks["extract"] = 578 if shared == "true" else 166
    functions = Template(parameters={"SharedWorkers": shared, "MemorySize": size}).functions
    assert [name for name, function in functions.items() if function.megabytes < 1.1 * peaks[name]] == []


def test_the_sweep_cannot_start_before_the_bucket_exists():
    resources = TEMPLATE.source["Resources"]
    assert "BucketPolicy" in resources["IntakeFunction"]["DependsOn"]
    assert resources["BucketPolicy"]["Properties"]["Bucket"] == {"Ref": "Bucket"}


def test_the_layer_has_the_versions_that_are_tested():
    tested = {line.split()[0] for line in (PROJECT / "constraints.txt").read_text().splitlines()}
    assert set((PROJECT / "layers/core/requirements.txt").read_text().split()) <= tested
