"""TeX's usual fonts have no underscore, so it draws one as a short rule. Unread, `max_size` would be two words."""

from collections import defaultdict
from collections.abc import Iterable

from postil.formats.pdf.drawings import Rectangle
from postil.layout.lines import Piece, Rule

_MAX_WIDTH_POINTS, _MAX_THICKNESS_POINTS = 15, 1.5
# These are shares of the type's size. An underline lies lower, and a word's space is wider.
_OFF_THE_BASELINE, _GAP = 0.06, 0.2
_NARROWEST, _WIDEST = 0.25, 0.65
_MAX_RULES_A_LINE = 60


def restore(pieces: list[Piece], lines: Iterable[Rectangle]) -> None:
    """Adds them to the pieces that they touch. The pieces are upright, and in the source's order."""
    rules = _short_rules(lines)
    if not rules:
        return
    previous = None
    for piece in pieces:
        # In a formula, the bar of a root or a fraction may stand beside a sign or a lone letter.
        is_word = any(map(str.isalnum, piece.text)) and (len(piece.text) > 1 or not piece.italic)
        nearby = rules.get(round(piece.base), []) if is_word else []
        own = [rule for rule in nearby[:_MAX_RULES_A_LINE] if _fits(rule, piece)]
        if own and previous and previous.text.endswith("_") and _touch(previous.right, piece.left, piece):
            piece.spaced = False
        for rule in reversed(own):
            is_taken = previous is not None and previous.left < rule.start < previous.right and _fits(rule, previous)
            if not is_taken and _touch(rule.end, piece.left, piece):
                piece.text, piece.left = f"_{piece.text}", rule.start
        for rule in own:
            if _touch(piece.right, rule.start, piece):
                piece.text, piece.right = f"{piece.text}_", rule.end
        previous = piece


def _short_rules(lines: Iterable[Rectangle]) -> dict[int, list[Rule]]:
    """From left to right, under each whole number near their height."""
    rules = defaultdict(list)
    for left, bottom, right, top in sorted(lines):
        if top - bottom < _MAX_THICKNESS_POINTS < right - left < _MAX_WIDTH_POINTS:
            rule = Rule(True, -(bottom + top) / 2, left, right)
            for height in range(round(rule.at) - 1, round(rule.at) + 2):
                rules[height].append(rule)
    return rules


def _fits(rule: Rule, piece: Piece) -> bool:
    is_on_the_baseline = abs(rule.at - piece.base) < _OFF_THE_BASELINE * piece.size
    return is_on_the_baseline and _NARROWEST < (rule.end - rule.start) / piece.size < _WIDEST


def _touch(right: float, left: float, piece: Piece) -> bool:
    return abs(left - right) < _GAP * piece.size
