"""RE2 counts the bytes of what it searches, whereas a citation counts the characters of the reading."""

from postil.text.visible import Visible


class ByteOffsets:
    """For a visible text in UTF-8, or for the Markdown itself, which has nothing inserted."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._visible = Visible(data.decode())
        self._bytes_passed = 0
        self._characters_passed = 0

    def range_of(self, first_byte: int, end_byte: int) -> tuple[int, int]:
        """The reading's offsets for a match. Matches must come in order."""
        return self._visible.range_of(self._place_of(first_byte), self._place_of(end_byte))

    def byte_of(self, offset: int) -> int:
        return len(self._visible.text[: self._visible.place_of(offset)].encode())

    def _place_of(self, byte: int) -> int:
        # RE2's `\C` can end a match inside a character, which then counts as passed.
        while byte < len(self._data) and self._data[byte] & 0xC0 == 0x80:
            byte += 1
        self._characters_passed += len(self._data[self._bytes_passed : byte].decode())
        self._bytes_passed = byte
        return self._characters_passed
