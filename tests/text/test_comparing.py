"""Seeded revisions of seeded documents, against what a diff and a map of unchanged ranges promise."""

import random

import pytest

from postil.text.comparing import Change, Unit, blocks_of, compare, compare_readings
from postil.text.model import Reading, Span
from postil.text.ranges import Followed, RangeMap, follow

WORDS = ["fee", "port", "cap", "term", "notice", "$400", "days", "料金", "waived", "Member"]


def reading(blocks):
    text, spans = "", []
    for kind, words in blocks:
        text += "\n\n" if text else ""
        spans.append(Span(kind, len(text), len(text) + len(words)))
        text += words
    return Reading(text, spans)


def block(chance):
    """From few words, so that many blocks are equal."""
    words = chance.choices(WORDS, k=chance.choice([1, 1, 2, 6]))
    kind = chance.choice(["paragraph", "paragraph", "table_row", "footnote", "furniture"])
    return kind, f"| {' | '.join(words)} |" if kind == "table_row" else chance.choice([" ", ". A "]).join(words)


def revised(chance, blocks):
    blocks = list(blocks)
    for _ in range(chance.randrange(8)):
        at, edit = chance.randrange(len(blocks) + 1), chance.choice(["add", "drop", "move", "extend", "wrap"])
        if edit == "add" or at == len(blocks):
            blocks.insert(at, block(chance))
        elif edit == "drop":
            del blocks[at]
        elif edit == "move":
            blocks.insert(chance.randrange(len(blocks)), blocks.pop(at))
        else:
            kind, text = blocks[at]
            blocks[at] = kind, f"{text} more" if edit == "extend" else text.replace(" ", " \n", 1)
    return blocks


def versions(seed):
    chance = random.Random(seed)
    old = [block(chance) for _ in range(chance.randrange(40))]
    return reading(old), reading(revised(chance, old))


def test_the_changes_turn_the_old_units_into_the_new():
    kinds = set()
    for seed in range(1000):
        old, new = versions(seed)
        olds, news = ([each.of(span).split() for span in blocks_of(each)] for each in (old, new))
        changes = compare_readings(old, new).changes
        gone = [before for before, _ in changes if before is not None]
        assert gone == sorted(set(gone)), seed
        units = [unit for at, unit in enumerate(olds) if at not in gone]
        for before, after in changes:
            if after is not None:
                units.insert(after, news[after])
                assert before is None or olds[before] != news[after], seed
            kinds.add((before is None, after is None))
        assert units == news, seed
    assert len(kinds) == 3


def words_in(text, start, end):
    """Without running headers: a page break that moves into a passage, or out of it, does not change it."""
    spans = [span for span in text.spans_in(start, end) if span.kind != "furniture"]
    return [word for span in spans for word in text.text[max(span.start, start) : min(span.end, end)].split()]


def test_what_a_diff_calls_unchanged_is_followed_unless_it_is_open_which_copy_it_is():
    """A diff may take any of the copies that came or went. A note or a citation must not guess."""
    unchanged = unfollowed = 0
    for seed in range(500):
        old, new = versions(seed)
        runs, blocks = RangeMap(old, new).runs(), blocks_of(old)
        olds, news = ([each.of(span).split() for span in blocks_of(each)] for each in (old, new))
        kept = {before for before, _ in compare_readings(old, new).unchanged}
        unchanged += len(kept)
        for at, (span, words) in enumerate(zip(blocks, olds, strict=True)):
            if follow(runs, Followed(span.start, span.end, False)).is_changed:
                assert olds.count(words) != news.count(words), seed
                unfollowed += at in kept
    assert unfollowed <= 11 and unchanged > 7000


def test_a_passage_that_is_called_the_same_is_the_same():
    verdicts = []
    for seed in range(500):
        old, new = versions(seed)
        runs, chance = RangeMap(old, new).runs(), random.Random(seed)
        for _ in range(20 if old.text else 0):
            start = chance.randrange(len(old.text))
            end = min(start + chance.randrange(1, 60), len(old.text))
            place = follow(runs, Followed(start, end, False))
            assert 0 <= place.start <= place.end <= len(new.text), seed
            is_verbatim = new.text[place.start : place.end].split() == old.text[start:end].split()
            body = words_in(old, start, end)
            is_same = is_verbatim or (body and body == words_in(new, place.start, place.end))
            assert place.is_changed or is_same, seed
            verdicts.append(place.is_changed)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


def rows(*texts):
    return [Unit.of(f"| {text} |", is_row=True) for text in texts]


def test_a_changed_row_is_told_from_its_neighbours_that_came_and_went():
    old = rows("Fax line | $10", "Drop copy port | $400", "Order entry port | $550", "Telex | $5")
    new = rows("Market data | $90", "Cross connect | $70", "Drop copy port | $425", "Order entry port | $575", "A | 1")
    expected = [(0, None), (None, 0), (None, 1), (1, 2), (2, 3), (3, None), (None, 4)]
    assert compare(old, new).changes == expected


@pytest.mark.parametrize("lead", ["item {n}", "same"])
def test_a_long_table_whose_every_row_changed_is_paired_row_by_row(lead):
    old = rows(*(f"{lead.format(n=n)} | code{n} | north | {n}" for n in range(5000)))
    new = rows(*(f"{lead.format(n=n)} | code{n} | north | {n} | EUR" for n in range(5000)))
    assert compare(old, new).changes == [Change(n, n) for n in range(5000)]


def test_a_moved_paragraph_and_an_untouched_sentence_are_followed():
    old = reading([("paragraph", text) for text in ("Moves.", "One.", "Two.", "Pay monthly. The cap is $5.")])
    new = reading([("paragraph", text) for text in ("One.", "Two.", "Pay monthly. The cap is $9.", "Moves.")])

    def followed(words):
        place = follow(RangeMap(old, new).runs(), Followed(at := old.text.index(words), at + len(words), False))
        return None if place.is_changed else (place.start, new.text[place.start : place.end])

    for words in ("Moves.", "Pay monthly.", "One.\n\nTwo."):
        assert followed(words) == (new.text.index(words), words)
    assert followed("The cap is $5.") is followed("Moves.\n\nOne.") is None
