"""The fields of Outlook's appointments, contacts and tasks. The numbers are those of [MS-OXPROPS]."""

import struct
import uuid

from oxmsg.storage import Storage

Key = int | tuple[int, int]
"""A property's fixed number; or its set and its number in that set, for which each file has a number of its own."""

_APPOINTMENT, _TASK, _ADDRESS = 0x62002, 0x62003, 0x62004
"""The sets, by the first part of their GUIDs."""

TIMES: dict[str, tuple[Key, ...]] = {
    "Start": ((_APPOINTMENT, 0x820D), 0x0060, (_TASK, 0x8104)),
    "End": ((_APPOINTMENT, 0x820E), 0x0061),
    "Due": ((_TASK, 0x8105),),
}
TEXTS: dict[str, tuple[Key, ...]] = {
    "Location": ((_APPOINTMENT, 0x8208),),
    "Repeats": ((_APPOINTMENT, 0x8232),),
    "Owner": ((_TASK, 0x811F),),
    "Name": (0x3001,),
    "Nickname": (0x3A4F,),
    "Company": (0x3A16,),
    "Department": (0x3A18,),
    "Job title": (0x3A17,),
    "Profession": (0x3A46,),
    "Office": (0x3A19,),
    "Manager": (0x3A4E,),
    "Assistant": (0x3A30,),
    "Partner": (0x3A48,),
    "Email": ((_ADDRESS, 0x8083),),
    "Email 2": ((_ADDRESS, 0x8093),),
    "Email 3": ((_ADDRESS, 0x80A3),),
    "Chat address": ((_ADDRESS, 0x8062),),
    "Main phone": (0x3A1A,),
    "Company phone": (0x3A57,),
    "Business phone": (0x3A08,),
    "Business phone 2": (0x3A1B,),
    "Home phone": (0x3A09,),
    "Home phone 2": (0x3A2F,),
    "Mobile phone": (0x3A1C,),
    "Other phone": (0x3A1F,),
    "Assistant's phone": (0x3A2E,),
    "Pager": (0x3A21,),
    "Business fax": (0x3A24,),
    "Home fax": (0x3A25,),
    "Other fax": (0x3A23,),
    "Business address": ((_ADDRESS, 0x801B), 0x3A15),
    "Home address": ((_ADDRESS, 0x801A),),
    "Other address": ((_ADDRESS, 0x801C),),
    "Web page": (0x3A51, (_ADDRESS, 0x802B)),
    "Personal web page": (0x3A50,),
}
DAYS: dict[str, tuple[Key, ...]] = {
    "Birthday": ((_ADDRESS, 0x80DE), 0x3A42),
    "Anniversary": ((_ADDRESS, 0x80DF), 0x3A41),
}

_FIRST_NAMED = 0x8000
_FIRST_LISTED_SET = 3
"""The sets before it are built in."""


class Numbering:
    """The numbers that one file has given to named properties. Messages that are attached to it share them."""

    def __init__(self, root: Storage) -> None:
        listings = [each for each in root.storages if each.name == "__nameid_version1.0"]
        streams = {stream.name[-8:]: stream.bytes_ for listing in listings for stream in listing.streams}
        guids, entries = streams.get("00020102", b""), streams.get("00030102", b"")
        self._numbers: dict[Key, int] = {}
        for name, marks, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8]):
            place, is_named_by_text = divmod(marks, 2)
            start = 16 * (place - _FIRST_LISTED_SET)
            if not is_named_by_text and 0 <= start <= len(guids) - 16:
                guid = uuid.UUID(bytes_le=guids[start : start + 16])
                self._numbers[guid.time_low, name] = _FIRST_NAMED + index

    def of(self, keys: tuple[Key, ...]) -> list[int]:
        numbers = (key if isinstance(key, int) else self._numbers.get(key) for key in keys)
        return [number for number in numbers if number]
