"""A sketch is a Bloom filter of a visible text's short runs of letters. It may say "perhaps" in error, and never "no".

Only letters and digits count, since a phrase may differ from its match in all else. Short runs are taken within words,
and long ones across them. A change to anything here needs a new `VERSION` in texts.py.
"""

import re
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from postil.text.characters import HANGUL, UNSPACED, without_spaces_beside
from postil.text.phrases import Phrase
from postil.text.visible import ASIDE, ASIDE_END, HIDDEN

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# By a run's length, the bits that it sets. A short word has few runs, and the longest ones tell phrases apart.
_BITS_WITHIN_WORDS = {3: 1, 4: 3}
_BITS_ACROSS_WORDS = {7: 1}
_REACH = max(_BITS_ACROSS_WORDS) - 1
_MULTIPLIER = 0x9E3779B97F4A7C15
# A word of four letters has only three bits of its own. In fuller sketches, they let too many texts through.
_MAX_FILL = 0.45
_MIN_BITS, _MAX_BITS = 2**8, 2**25
# A sketch begins with a factor of its own for the hashes. Without one, a rare word that shares its bits with common
# words would pass in every text.
_SALT_BYTES = 4
_BLOCK_CHARS = 2**20
_MAX_PROBES = 256
# Each aside in a row can double the ways to come to the next word. Past this many, the sketch rules nothing out.
_MAX_WAYS = 256
_HOLDS_ANYTHING = bytes(_SALT_BYTES) + b"\xff"

_HIDDEN = re.compile(f"[{HIDDEN}]+")
_NO_LETTERS = re.compile(r"[\W_]+")
_JOINT = re.compile(f"{ASIDE}([^{ASIDE_END}]*){ASIDE_END}|- *\n")
_HYPHENATION = re.compile("- *\n")


def sketch_of(visible: str) -> bytes:
    import numpy as np

    text = _folded(_HIDDEN.sub("", visible))
    joints = _joints(text) if _JOINT.search(text) else set()
    if joints is None:
        return _HOLDS_ANYTHING
    words = without_spaces_beside(UNSPACED + HANGUL, _NO_LETTERS.sub(" ", text))
    size = min(max(1 << (8 * len(words)).bit_length(), _MIN_BITS), _MAX_BITS)
    bits = np.zeros(size, bool)
    salt = zlib.crc32(words[:_BLOCK_CHARS].encode()) | 0x80000001
    for letters, lengths in ((words, _BITS_WITHIN_WORDS), (words.replace(" ", ""), _BITS_ACROSS_WORDS)):
        for hashes in _hashes(" ".join([letters, *joints]), lengths):
            salted = hashes * np.uint64(salt) >> np.uint64(24)
            # numpy would first copy unsigned indexes to signed ones.
            bits[salted.view(np.int64) & (size - 1)] = True
    while len(bits) > _MIN_BITS:
        halved = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
        if np.count_nonzero(halved) > _MAX_FILL * len(halved):
            break
        bits = halved
    return salt.to_bytes(_SALT_BYTES) + np.packbits(bits, bitorder="little").tobytes()


def probes_of(phrase: Phrase) -> list[int]:
    """The hashes whose bits the sketch of any document with this phrase has set."""
    stretches = [_NO_LETTERS.split(_folded(stretch)) for stretch in phrase.stretches()]
    within = _hashes(" ".join(map(" ".join, stretches)), _BITS_WITHIN_WORDS)
    across = _hashes(" ".join(map("".join, stretches)), _BITS_ACROSS_WORDS)
    # The long runs come first, as they rule out the most.
    probes = dict.fromkeys(probe for hashes in (*across, *within) for probe in hashes.tolist())
    return list(probes)[:_MAX_PROBES]


def may_hold(sketch: bytes, probes: list[int]) -> bool:
    salt = int.from_bytes(sketch[:_SALT_BYTES])
    mask = 8 * (len(sketch) - _SALT_BYTES) - 1
    for probe in probes:
        bit = probe * salt >> 24 & mask
        if not sketch[_SALT_BYTES + (bit >> 3)] >> (bit & 7) & 1:
            return False
    return True


def _folded(text: str) -> str:
    return text.casefold().replace("œ", "oe")


def _joints(text: str) -> set[str] | None:
    """The letters that come together where a match passes over an aside or a hyphen. None if there are too many."""
    joints: set[str] = set()
    tails = {""}
    # Splitting gives text and asides in turn. A hyphen gives None in an aside's place.
    for place, piece in enumerate(_JOINT.split(text)):
        after = tails
        for part in _HYPHENATION.split(piece or ""):
            letters = _NO_LETTERS.sub("", part)
            joints.update(tail + letters[:_REACH] for tail in after if tail)
            after = {(tail + letters[-_REACH:])[-_REACH:] for tail in after}
        tails = tails | after if place % 2 else after
        if len(tails) > _MAX_WAYS:
            return None
    return joints


def _hashes(letters: str, bits_by_length: dict[int, int]) -> Iterator["NDArray[np.uint64]"]:
    """Of the runs of these lengths that have no space in them."""
    # The intake function has no numpy, and imports this file only to tell whether sketches are missing.
    import numpy as np

    for start in range(0, len(letters), _BLOCK_CHARS):
        block = letters[start : start + _BLOCK_CHARS + _REACH]
        points = np.frombuffer(block.encode("utf-32-le"), "<u4").astype(np.uint64)
        is_letter = points != ord(" ")
        runs, is_whole = points, is_letter
        for length in range(2, max(bits_by_length) + 1):
            runs = runs[:-1] * np.uint64(_MULTIPLIER) + points[length - 1 :]
            is_whole = is_whole[:-1] & is_letter[length - 1 :]
            if length in bits_by_length:
                mixed = runs[is_whole]
                for _ in range(bits_by_length[length]):
                    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(_MULTIPLIER)
                    yield mixed >> np.uint64(32)
