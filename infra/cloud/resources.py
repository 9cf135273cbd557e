"""Makes the template's bucket, table and queues on moto."""

import json
from functools import cache
from types import SimpleNamespace
from typing import Any

from moto.s3.models import s3_backends
from moto.s3.notifications import S3NotificationEvent, send_event

from infra.cloud.aws import ACCOUNT
from infra.cloud.template import Template
from postil.storage.aws.account import Account
from postil.storage.aws.stack import Stack


def create(template: Template, account: Account, url: str) -> Stack:
    """`url` is the gateway's."""
    storage = template.of_type("AWS::S3::Bucket", "AWS::DynamoDB::Table", "AWS::SQS::Queue")
    resources = {name: {"Type": each["Type"], "Properties": dict(each["Properties"])} for name, each in storage.items()}
    # moto's CloudFormation drops some properties and makes resources in any order, so these are set afterwards.
    redrives = {name: each["Properties"].pop("RedrivePolicy", None) for name, each in resources.items()}
    outputs = template.resolved(template.source["Outputs"])
    outputs |= {"McpUrl": {"Value": f"{url}/mcp"}, "ViewerUrl": {"Value": f"{url}/"}}
    body = json.dumps({"Resources": resources, "Outputs": outputs})
    # On a busy machine this outlasts the patience of Postil's own client, whose retry would find the stack made.
    patient = account.session.client("cloudformation", endpoint_url=account.cloudformation.meta.endpoint_url)
    patient.create_stack(StackName=template.stack, TemplateBody=body)

    for name, policy in redrives.items():
        if policy:
            queue = template.resolved({"Ref": name})
            account.sqs.set_queue_attributes(QueueUrl=queue, Attributes={"RedrivePolicy": json.dumps(policy)})
    bucket = storage["Bucket"]["Properties"]
    name = bucket["BucketName"]
    account.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration=bucket["VersioningConfiguration"])
    account.s3.put_bucket_cors(
        Bucket=name,
        CORSConfiguration={
            "CORSRules": [rule | {"AllowedOrigins": [url]} for rule in bucket["CorsConfiguration"]["CorsRules"]]
        },
    )
    account.s3.put_bucket_notification_configuration(
        Bucket=name,
        NotificationConfiguration={
            "QueueConfigurations": [
                {
                    "QueueArn": each["Queue"],
                    "Events": [each["Event"]],
                    "Filter": {"Key": {"FilterRules": each["Filter"]["S3Key"]["Rules"]}},
                }
                for each in bucket["NotificationConfiguration"]["QueueConfigurations"]
            ]
        },
    )
    _announce_delete_markers()
    return Stack.named(template.stack, account)


@cache
def _announce_delete_markers() -> None:
    """S3 sends an event when a versioned bucket hides an object, and moto does not."""
    backend: Any = s3_backends[ACCOUNT]["aws"]
    hide = backend._set_delete_marker

    def hide_and_tell(bucket_name: str, key_name: str) -> Any:
        marker = hide(bucket_name, key_name)
        key = SimpleNamespace(name=key_name, size=0, etag="", version_id=marker.version_id)
        event = S3NotificationEvent.OBJECT_REMOVED_DELETE_MARKER_CREATED_EVENT
        send_event(ACCOUNT, event, backend.get_bucket(bucket_name), key)
        return marker

    backend._set_delete_marker = hide_and_tell
