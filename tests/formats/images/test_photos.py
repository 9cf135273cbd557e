"""WebP, HEIC, GIF and BMP."""

import io

import PIL.Image
import pytest

from postil.errors import LimitExceeded
from postil.formats.registry import reader_for
from postil.settings import Settings
from postil.text.model import Original
from tests.support import formats, office
from tests.support.saved import lines, read_bytes


def photo(kind):
    """WebP and HEIC lie on their side, and say so."""
    if kind == "heic":
        return formats.saved("sign.heic")
    image, file = PIL.Image.open(io.BytesIO(office.sign("Mind the hot shelf"))), io.BytesIO()
    if kind == "webp":
        exif = PIL.Image.Exif()
        exif[274] = 6
        image.rotate(90, expand=True).save(file, kind, exif=exif)
    else:
        image.save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["webp", "heic", "gif", "bmp"])
def test_a_photo_is_read_and_shown_upright_within_the_limit_on_pixels(kind, tmp_path):
    found = read_bytes(photo(kind), f"a.{kind}")
    assert lines(found)[-1] == "Mind the hot shelf" and found.warnings == []
    (tmp_path / "a").write_bytes(photo(kind))
    shown = reader_for(kind).render(Original(tmp_path / "a", "a", Settings()), 1, 72)
    assert shown.width > 3 * shown.height
    with pytest.raises(LimitExceeded, match="MAX_PIXELS"):
        read_bytes(photo(kind), f"a.{kind}", max_pixels=1000)


def test_an_animation_says_that_one_frame_was_read():
    first, second = (PIL.Image.open(io.BytesIO(office.sign(text))) for text in ("First frame", "Second frame"))
    file = io.BytesIO()
    first.save(file, "gif", save_all=True, append_images=[second])
    found = read_bytes(file.getvalue(), "a.gif")
    assert lines(found)[-1] == "First frame" and "only one was read" in found.warnings[0]
