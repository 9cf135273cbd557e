"""DynamoDB, S3 and SQS for tests: moto on loopback, in this process.

with in_process(tmp_path, backends=new_backends()) as postil, loopback().counting() as requests:
    ...
assert requests.total() < 20
"""

import atexit
import json
import secrets
from functools import cache

from postil.storage.aws.sqs import DEAD, LANES
from postil.storage.aws.stack import Stack
from postil.storage.queue import MAX_DELIVERIES
from postil.wiring import stack_backends


@cache
def loopback():
    """One server for the whole run, started on first use. See LoopbackAws for `counting`, `latency` and `throttles`."""
    from infra.cloud.aws import LoopbackAws

    aws = LoopbackAws()
    atexit.register(aws.close)
    return aws


def new_stack():
    """An empty bucket, table and queues. Made directly, which is far quicker than from the template."""
    account, name = loopback().account, f"test-{secrets.token_hex(4)}"
    account.s3.create_bucket(Bucket=name)
    account.s3.put_bucket_versioning(Bucket=name, VersioningConfiguration={"Status": "Enabled"})
    account.dynamodb.create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "pk", "KeyType": "HASH"}, {"AttributeName": "sk", "KeyType": "RANGE"}],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"} for key in ("pk", "sk")],
    )
    dead = account.sqs.create_queue(QueueName=f"{name}-{DEAD}")["QueueUrl"]
    arn = account.sqs.get_queue_attributes(QueueUrl=dead, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]
    redrive = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": MAX_DELIVERIES})
    for lane in LANES:
        account.sqs.create_queue(QueueName=f"{name}-{lane}", Attributes={"RedrivePolicy": redrive})
    return Stack(account, name, name, name, dead)


def new_backends():
    return stack_backends(new_stack())
