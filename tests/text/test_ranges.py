import pytest

from postil.text.model import Reading, Span
from postil.text.ranges import RangeMap


def reading(*blocks):
    """A block in brackets is a running header."""
    spans, start = [], 0
    for block in blocks:
        spans.append(Span("furniture" if block.startswith("[") else "paragraph", start, start + len(block)))
        start += len(block) + 2
    return Reading("\n\n".join(blocks), spans)


def followed(old, new, words, by_words=False):
    start = old.text.index(words)
    place = RangeMap(old, new).follow(start, start + len(words), by_words)
    return place and new.text[slice(*place)]


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (
            ["The **seller** shall pay all taxes when due", "The buyer bears the cost of freight"],
            "**seller** shall pay",
        ),
        (["The seller shall pay all taxes when due The buyer bears the cost of freight"], "seller shall pay"),
        (["The buyer bears the cost of freight The seller shall pay all taxes when due"], "seller shall pay"),
        (["The seller shall", "pay all taxes when due", "The buyer bears the cost of freight"], "seller shall\n\npay"),
    ],
)
def test_words_are_followed_through_other_marks_and_other_blocks(new, words):
    old = reading("The seller shall pay all taxes when due", "The buyer bears the cost of freight")
    assert followed(old, reading(*new), "seller shall pay", by_words=True).strip("*") == words.strip("*")
    assert followed(old, reading(*new), "seller shall pay") is None


def test_a_passage_across_a_page_break_stands_though_the_running_header_changed():
    old = reading("One ends here.", "[Page 1]", "Two begins here.")
    new = reading("A preface.", "One ends here.", "[Page 22]", "Two begins here.")
    assert followed(old, new, "here.\n\n[Page 1]\n\nTwo") == "here.\n\n[Page 22]\n\nTwo"
    assert followed(old, new, "[Page 1]") is None


def test_a_running_header_is_followed_too():
    assert followed(reading("[Acme Inc.]", "One."), reading("Two.", "[Acme Inc.]", "One."), "Acme") == "Acme"


def test_a_sentence_is_followed_into_a_paragraph_of_its_own():
    assert (
        followed(reading("Pay monthly. Ohio law governs."), reading("Pay monthly.", "Ohio law governs."), "Ohio")
        == "Ohio"
    )


def test_a_changed_figure_stood_where_the_new_one_stands():
    old, new = reading("One.", "The cap is 250,000 a year."), reading("Zero.", "One.", "The cap is 520,000 a year.")
    start = old.text.index("250")
    assert new.text[slice(*RangeMap(old, new).where_it_stood(start, start + 7))].strip() == "520,000"


def test_copies_are_followed_only_where_their_surroundings_tell_them_apart():
    old = reading("One.", *["Same."] * 3, "Two.", *["Same."] * 4, "Three.")
    new = reading("One.", *["Same."] * 3, "Two.", *["Same."] * 5, "Three.")
    mapping = RangeMap(old, new)
    lost = [at for at, span in enumerate(old.spans) if mapping.follow(span.start, span.end) is None]
    assert lost == [6, 7]
