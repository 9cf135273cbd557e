"""The built-in multilingual model, which needs no extra."""

import re

import pytest

from tests.support.running import in_process, run_json

pytestmark = pytest.mark.slow

TEXTS = {
    "kiln": "Печь должна остывать всю ночь, и дверь нельзя открывать до утра, иначе посуда треснет.",
    "bees": "养蜂人在春天检查蜂箱，到了夏天才收获蜂蜜。",
    "harbour": "Bei Ebbe fällt der Hafen trocken, deshalb müssen die Boote vor Mittag auslaufen.",
    # It shares a word with the question about the kiln, and nothing else.
    "band": "Die Band spielt heute im Club ihr neues Lied Open Door, der Eintritt kostet zehn Euro.",
}


def test_the_command_in_the_warning_lets_english_questions_find_other_languages(tmp_path):
    with in_process(tmp_path) as client:
        added = {name: client.add(text, filename=f"{number}.md") for number, (name, text) in enumerate(TEXTS.items())}
        command = re.search("`postil (.*)`", added["kiln"]["warnings"][0])[1]
        assert run_json(*command.split(), "--store", tmp_path / "store")["model"] == "multilingual"
        assert client.show(added["kiln"]["document_id"])["warnings"] == []
        questions = {
            "kiln": "how long must the oven for pottery cool before I open it?",
            "bees": "when is honey harvested?",
            "harbour": "why must the boats leave before noon?",
        }
        for name, question in questions.items():
            assert client.search(question)[0]["document_id"] == added[name]["document_id"]
        assert client.search("how does castling work in chess") == []
        assert client.add("Корабль стоит в гавани до весны, и команда ушла на берег.")["warnings"] == []
