"""A message, whichever format it came in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from postil.errors import Encrypted


@dataclass
class Body:
    kind: Literal["text", "html", "rtf"]
    content: str | bytes
    """Only RTF comes as bytes."""


@dataclass
class Attachment:
    name: str
    data: bytes | None
    """None where the message only links to it."""
    content_id: str = ""
    """The name by which the body shows it as a picture."""


@dataclass
class Letter:
    subject: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """Sender, recipients and date, by their labels."""
    bodies: list[list[Body]] = field(default_factory=list)
    """Each piece of the text, in the versions that say the same, the best first."""
    attachments: "list[Attachment | AttachedLetter]" = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


@dataclass
class AttachedLetter:
    name: str
    open: Callable[[], Letter]
    """It is not parsed before it is known to lie within the limits."""


def locked() -> Encrypted:
    return Encrypted("The message is encrypted. Open it in your mail program, and save or print the decrypted text.")
