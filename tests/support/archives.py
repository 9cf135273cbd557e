"""ZIP archives, as various programs pack them."""

import io
import zipfile


class _Unflagged(zipfile.ZipInfo):
    """Its name is written as it is, with no word on the encoding."""

    def _encodeFilenameFlags(self):
        return self.filename.encode("cp437"), self.flag_bits


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` maps names to contents, or lists such pairs. A name is text, bytes in any encoding, or a ZipInfo."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items() if isinstance(files, dict) else files:
            if isinstance(name, bytes):
                name = _Unflagged(name.decode("cp437"))
            archive.writestr(zipfile.ZipInfo(name) if isinstance(name, str) else name, content, method)
    return packed.getvalue()


def _with_field(data, offset, field):
    """Overwrites a field of the directory's last entry."""
    start = data.rindex(b"PK\x01\x02") + offset
    return data[:start] + field + data[start + len(field) :]


def locked(data):
    return _with_field(data, 8, b"\x01\x00")


def claiming_size(data, size):
    return _with_field(data, 24, size.to_bytes(4, "little"))
