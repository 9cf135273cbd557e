"""Makes the template's bucket, table and queues on moto."""

import json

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
    account.cloudformation.create_stack(StackName=template.stack, TemplateBody=body)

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
    return Stack.named(template.stack, account)
