"""Takes notes from one reading to another, and merges them with what is there. Nothing here touches the store."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from postil.catalog.contents import Contents
from postil.catalog.model import Edition
from postil.catalog.range_maps import range_map
from postil.notes.model import Link, Note, Previous, Range
from postil.text.quotes import Quote, Quotes

# These keep a note within one record.
_PREVIOUS_CHARS = 10_000
_LOST_LINKS = 10

Fit = Callable[[Range, Range], Range | None]
"""From a range and the place to which its words have gone, the range that it is to have; None if that will not do."""
Key = Callable[[Note], str]
Displace = Callable[[Note], Note]
"""From a note that has lost its place to another, the same note as one that was not carried."""


def _shelf_key(note: Note) -> str:
    return note.key


class Carrier:
    """A note whose words are gone travels on with them, as stale, and takes its place again if they come back."""

    def __init__(self, contents: Contents, old: Edition, new: Edition) -> None:
        self.map = range_map(contents, old, new)
        self.is_rereading = old.id == new.id
        self._old_id = old.id
        self._new_id = new.id
        self._old_quotes = Quotes(self.map.old)
        self._new_quotes = Quotes(self.map.new)

    def carried(self, notes: Sequence[Note], fit: Fit = lambda _, place: place, key: Key = _shelf_key) -> list[Note]:
        """The notes of one shelf, as they stand on the new reading."""
        waiting = {note.id for note in left_behind(notes)}
        by_key: dict[str, Note] = {}
        # Of two that would come to one place, the one that had a place keeps it, and else the later one gets it.
        for note in sorted(notes, key=lambda each: (each.is_stale, -each.stamp)):
            moved = self._moved(note, fit)
            if key(moved) in by_key:
                moved = self._moved(note, lambda *_: None)
            is_settled = moved.is_stale and note.is_stale and note.id not in waiting
            by_key[key(moved)] = moved.but(inherited=note.stamp, is_settled=is_settled)
        return list(by_key.values())

    def displaced(self, note: Note) -> Note:
        """For a note on the new reading."""
        ranges = [each.but(previous=_previous(self._new_id, self._new_quotes, each)) for each in note.ranges]
        return note.but(ranges=ranges)

    def _moved(self, note: Note, fit: Fit) -> Note:
        if note.tells_of_whole_text:
            is_changed = not (self.is_rereading or self.map.is_same_text)
            note = note.but(is_outdated=not note.is_deleted and (note.is_outdated or is_changed))
        if not note.ranges:
            return note
        # Evidence in a sentence that was reworded may now prove the opposite.
        by_words = note.origin != "finding"
        ranges = [self._range(each, fit, by_words) for each in note.ranges]
        if note.is_deleted and any(each.previous for each in ranges):
            return note.but(ranges=[])
        links = [Link(kind=link.kind, to=self._range(link.to, fit, by_words)) for link in note.links]
        lost = [link for link in links if link.to.previous]
        return note.but(ranges=ranges, links=[link for link in links if not link.to.previous] + lost[:_LOST_LINKS])

    def _range(self, old: Range, fit: Fit, by_words: bool) -> Range:
        if old.previous is None:
            found = self.map.follow(old.start, old.end, self.is_rereading or (by_words and not old.is_chunk))
        elif old.previous.is_cut:
            found = None
        else:
            quote = Quote(old.previous.text, old.previous.before, old.previous.after)
            found = self._new_quotes.find(quote, may_be=self.map.has_arrived)
        if found and (fitted := fit(old, self._at(*found))):
            return fitted
        stood = self._at(*self.map.where_it_stood(old.start, old.end))
        previous = old.previous or _previous(self._old_id, self._old_quotes, old)
        return stood.but(is_chunk=old.is_chunk, previous=previous)

    def _at(self, start: int, end: int) -> Range:
        return Range(start=start, end=end, page=self.map.new.page_at(start))


def _previous(document_id: str, quotes: Quotes, place: Range) -> Previous:
    quote = quotes.of(place.start, place.end)
    return Previous(
        document_id=document_id,
        text=quote.text[:_PREVIOUS_CHARS],
        before=quote.before,
        after=quote.after,
        is_cut=len(quote.text) > _PREVIOUS_CHARS,
    )


def merged(
    present: Iterable[Note], incoming: Sequence[Note], key: Key = _shelf_key, displace: Displace | None = None
) -> dict[str, Note]:
    """By key. The latest word on each note and on each place stands, so merging again changes nothing.

    Where two documents become one, a place may have two notes whose writers never saw the other. With `displace`, the
    earlier one stays as not carried.
    """
    by_id: dict[str, Note] = {}
    for note in present:
        # A merge that was cut short may have left a note in two places.
        if note.id not in by_id or _rank(note) > _rank(by_id[note.id]):
            by_id[note.id] = note
    by_key = {key(note): note for note in by_id.values()}
    known_to_both = by_id.keys() & {note.id for note in incoming}
    for note in incoming:
        own = by_id.get(note.id)
        if own and _rank(own) >= _rank(note):
            continue
        if own and own.is_placed and not note.is_placed and note.origin != "finding":
            # Only a finding's ranges can be changed, so any other note belongs where it stood in this text before.
            note = note.but(ranges=own.ranges, is_settled=False)
        if own and by_key.get(key(own)) is own:
            del by_key[key(own)]
        rival = by_key.get(key(note))
        if rival is None or rival.stamp < note.stamp:
            versions = [each.version + 1 for each in (own, rival) if each and each.stamp != note.stamp]
            by_key[key(note)] = note.but(version=max([note.version, *versions]))
        if rival and displace:
            winner = by_key[key(note)]
            loser = note if winner is rival else rival
            if loser.id not in known_to_both and _says_more(loser, winner):
                # With the winner's stamp, only a write that is yet to come answers it.
                left = displace(loser).but(stamp=winner.stamp, inherited=winner.stamp)
                by_key[key(left)] = left
    return by_key


def _says_more(loser: Note, winner: Note) -> bool:
    """A field has one finding. A migrated annotation has no author, and another id in each version that has it."""
    if loser.origin == "finding" or loser.author is None:
        return False
    return loser.is_listed and any(winner.fields.get(name) != value for name, value in loser.fields.items())


def _rank(note: Note) -> tuple[int, bool, bool]:
    return note.stamp, note.is_placed or not note.is_stale, note.is_settled


def left_behind(notes: Sequence[Note]) -> list[Note]:
    """Of one shelf's notes, those that were not carried and that nobody has dealt with.

    One is dealt with by deleting it, or by writing on what stands in its place. A finding is recorded anew.
    """
    stale = [note for note in notes if note.is_stale and note.fields and not note.is_settled]
    if not stale or stale[0].origin == "finding":
        return stale
    placed = sorted((note for note in notes if note.is_placed), key=lambda note: note.ranges[0].start)
    reaches = list(accumulate((note.ranges[0].end for note in placed), max))

    def is_dealt_with(note: Note) -> bool:
        stood = note.ranges[0]
        first = bisect_left(reaches, stood.start)
        beyond = bisect_left(placed, stood.end, key=lambda other: other.ranges[0].start)
        return any(_answers(other, note) for other in placed[first:beyond])

    return [note for note in stale if not (note.ranges and is_dealt_with(note))]


def _answers(later: Note, stale: Note) -> bool:
    place, stood = later.ranges[0], stale.ranges[0]
    if later.stamp <= stale.stamp or not place.overlaps(stood.start, stood.end):
        return False
    # Phrases may overlap, so one that was carried here may have stood beside the stale one all along.
    return place.is_chunk if stood.is_chunk else later.is_own and (stale.origin == "section" or not place.is_chunk)
