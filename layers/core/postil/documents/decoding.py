"""Bytes to text, whatever the encoding and the line ends."""

import charset_normalizer

from postil.errors import Unreadable


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        guess = charset_normalizer.from_bytes(data).best()
        if guess is None:
            raise Unreadable("The file's text encoding could not be told. Save it as UTF-8.") from None
        text = str(guess)
    return text.replace("\r\n", "\n").replace("\r", "\n")
