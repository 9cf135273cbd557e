from concurrent.futures import ThreadPoolExecutor

from postil.storage.queue import MAX_DELIVERIES, STAGES
from tests.support.client import eventually


def test_a_leased_message_is_hidden_and_an_acknowledged_one_is_gone(queue):
    assert queue.is_idle()
    queue.send("embed", ['{"a": "é"}'])
    assert queue.receive(["extract", "ocr", "index"], 600) is None
    delivery = queue.receive(STAGES, 600)
    assert (delivery.stage, delivery.body, delivery.count) == ("embed", '{"a": "é"}', 1)
    assert queue.receive(STAGES, 600) is None
    assert not queue.is_idle()
    queue.ack(delivery)
    assert queue.is_idle()


def test_a_message_comes_again_when_its_lease_ends(queue):
    queue.send("ocr", ["a"])
    queue.receive(STAGES, 1)
    again = eventually(lambda: queue.receive(STAGES, 600))
    assert (again.body, again.count) == ("a", 2)


def test_a_message_that_is_never_acknowledged_becomes_a_dead_letter(queue):
    queue.send("extract", ["poison"])
    for count in range(1, MAX_DELIVERIES + 1):
        assert queue.receive_dead(600) is None
        delivery = eventually(lambda: queue.receive(STAGES, 600))
        assert delivery.count == count
        queue.extend(delivery, 0)
    dead = eventually(lambda: queue.receive(STAGES, 600) is None and queue.receive_dead(600))
    assert dead.body == "poison"
    queue.ack(dead)
    assert queue.is_idle()


def test_a_single_message_does_not_wait_behind_a_bulk_load(queue):
    queue.send("extract", ["bulk"] * 12, bulk=True)
    queue.send("embed", ["single"])
    assert queue.receive(STAGES, 600).body == "single"
    assert queue.receive(STAGES, 600).body == "bulk"


def test_competing_workers_get_every_message_once(queue):
    bodies = [str(number) for number in range(25)]
    queue.send("embed", bodies)

    def work(_):
        return [delivery.body for delivery in iter(lambda: queue.receive(["embed"], 600), None)]

    with ThreadPoolExecutor(4) as pool:
        assert sorted(body for got in pool.map(work, range(4)) for body in got) == sorted(bodies)
