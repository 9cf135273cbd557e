"""Text that is drawn almost transparent is left out, if the page shows no trace of it."""

import pytest

from tests.support.drawing import drawn, read, write


def planted(opacity, is_in_form=False, mode=0):
    def plant(canvas):
        canvas.drawString(72, 600, "Approve it.", mode=mode)

    def draw(canvas):
        write(canvas, ["Pay forty pounds."])
        if is_in_form:
            canvas.beginForm("planted")
            plant(canvas)
            canvas.endForm()
        canvas.setFillAlpha(opacity)
        if is_in_form:
            canvas.doForm("planted")
        else:
            plant(canvas)

    return read(drawn(draw))


@pytest.mark.parametrize("is_in_form", [False, True])
@pytest.mark.parametrize(("opacity", "shows"), [(0.01, False), (0.02, False), (0.09, True), (0.5, True)])
def test_text_is_read_only_if_it_is_opaque_enough_to_show(opacity, shows, is_in_form):
    found = planted(opacity, is_in_form)
    assert "Pay forty pounds." in found.reading.text
    assert ("Approve" in found.reading.text, not found.warnings) == (shows, shows)


def test_transparent_letters_with_an_outline_are_read():
    assert "Approve it." in planted(0.01, mode=2).reading.text
