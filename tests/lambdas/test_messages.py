from infra.cloud.feeder import sqs_event
from postil.lambdas import messages, workers
from postil.storage.aws.sqs import SqsQueue
from tests.support.aws import new_stack


def test_an_outage_on_a_cold_worker_brings_its_message_back_soon(monkeypatch):
    stack, hidden_for = new_stack(), []
    monkeypatch.setattr(messages, "stack", lambda: stack)
    monkeypatch.setattr(workers, "store", lambda: stack.account.dynamodb.describe_table(TableName="absent"))
    monkeypatch.setattr(SqsQueue, "postpone", lambda _, lane, __, seconds: hidden_for.append((lane, seconds)))
    message = {"MessageId": "1", "ReceiptHandle": "r", "Body": '{"workspace": "w", "step": "index"}'}
    answer = workers.work(
        sqs_event(f"{stack.name}-index", [message | {"Attributes": {"ApproximateReceiveCount": "2"}}])
    )
    assert answer == {"batchItemFailures": [{"itemIdentifier": "1"}]}
    assert hidden_for == [("index", 60), ("index", 30)]
