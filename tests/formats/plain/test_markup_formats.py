"""Notebooks, reStructuredText, MDX and JSON."""

import json

import pytest

from postil.errors import Unreadable
from postil.text.model import LineCounter
from tests.support import formats, office
from tests.support.saved import headings, lines, of_kind, read_bytes


def test_a_notebook_gives_its_cells_and_outputs_and_no_base64():
    plot, inline = formats.encoded(office.sign("Heat by hour")), formats.encoded(office.sign("Keep it damp"))
    table = "<table><tr><th>cone</th><th>heat</th></tr><tr><td>6</td><td>1222</td></tr></table>"
    data = formats.notebook(
        f"# Firing\n\nThe café's 窯. ![](data:image/png;base64,{inline})",
        ["# no heading\nplot(heat)", {"data": {"image/png": plot, "text/plain": "<Figure size 640x480>"}}],
        ["frame", {"data": {"text/html": table, "text/plain": "cone heat\n6 1222"}}],
        ["fire()", {"text": ["10%\r", "100%\n", "\x1b[1mdone\x1b[0m\n"]}, {"ename": "KeyError", "evalue": "'cone'"}],
    )
    found = read_bytes(data, "a.ipynb")
    assert headings(found) == [(1, "Firing")]
    assert of_kind(found, "code") == [
        "```python\n# no heading\nplot(heat)\n```",
        "```python\nframe\n```",
        "```python\nfire()\n```",
        "```output\n100%\ndone\n```",
        "```output\nKeyError: 'cone'\n```",
    ]
    assert {"Heat by hour", "Keep it damp", "| 6 | 1222 |"} <= set(lines(found))
    assert plot[:20] not in found.reading.text and found.warnings == []


def test_a_notebook_of_the_third_version_is_read():
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Cones"]},
        {"cell_type": "code", "input": ["6 * 2"], "outputs": [{"output_type": "pyout", "text": ["12"]}]},
    ]
    found = read_bytes(json.dumps({"worksheets": [{"cells": cells}]}), "a.ipynb")
    assert lines(found) == ["## Cones", "```", "6 * 2", "```", "```output", "12", "```"]


def test_a_notebook_says_what_it_could_not_read():
    widget = {"data": {"application/vnd.plotly.v1+json": {}}}
    found = read_bytes(formats.notebook(["plot()", widget], [7], "Kept."), "a.ipynb")
    assert "interactive output" in found.warnings[0] and "Cell 2 is damaged" in found.warnings[1]
    assert lines(found)[-1] == "Kept."
    with pytest.raises(Unreadable, match="breaks at line 4"):
        read_bytes(formats.notebook("Kiln")[:30], "a.ipynb")
    assert read_bytes(formats.notebook(), "a.ipynb").warnings


GUIDE = """\
======
 Kiln
======

Fire |clay| to ``cone 6`` [1]_, as :ref:`cones` and `the maker <https://example.org>`_ say.

.. |clay| replace:: stoneware
.. [1] About 1222 °C.

Loading
^^^^^^^

#. Dry it
#. Stack it::

      stack(pots)

.. code-block:: python
   :caption: Firing

   Title
   =====

.. note:: Wear gloves.

.. versionadded:: 2.0
   A second shelf.

====  ====
Cone  Heat
====  ====
6     1222
====  ====
"""


def test_restructuredtext_keeps_its_structure_and_what_only_sphinx_knows():
    found = read_bytes(GUIDE, "guide.rst")
    assert headings(found) == [(1, "Kiln"), (2, "Loading")]
    assert (
        lines(found)[1] == "Fire stoneware to `cone 6` [^1], as :ref:`cones` and [the maker](https://example.org) say."
    )
    assert of_kind(found, "code") == ["```\nstack(pots)\n```", "```python\nTitle\n=====\n```"]
    expected = {"[^1]: About 1222 °C.", "2. Stack it:", "Wear gloves.", "   A second shelf.", "| 6 | 1222 |"}
    assert expected <= set(lines(found))
    assert found.warnings == []


@pytest.mark.parametrize(
    "directive",
    ["include:: {}", "literalinclude:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"],
)
def test_no_directive_reads_a_file(tmp_path, directive):
    (tmp_path / "other").write_text("classified")
    found = read_bytes(f"Kiln\n\n.. {directive.format(tmp_path / 'other')}\n", "a.rst")
    assert "classified" not in found.reading.text
    assert "includes were not read" in found.warnings[0]


def test_restructuredtext_that_docutils_cannot_take_is_read_as_text():
    found = read_bytes("Kiln\n====\n\n" + "*a " * 5000, "a.rst")
    assert headings(found) == [(1, "Kiln")] and "read as plain text" in found.warnings[0]


def test_mdx_has_headings_and_code_inside_its_components():
    page = """\
import Tabs from '@theme/Tabs'

# Kiln {#kiln}

<Tabs>
    <Tab title="Gas"
      open>
        ## Lighting
        Open the valve.

        ```sh
        # no heading
          light --slowly
        ```
    </Tab>
</Tabs>
## Cooling

- Wait
    - a day
"""
    found = read_bytes(page, "a.mdx")
    assert headings(found) == [(1, "Kiln"), (2, "Lighting"), (2, "Cooling")]
    assert of_kind(found, "code") == ["```sh\n# no heading\n  light --slowly\n```"]
    assert {"Open the valve.", "    - a day"} <= set(lines(found))


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_escapes_in_json_are_decoded_and_its_lines_stay(name):
    record = json.dumps({"note": '窯 🔥\nsays "hot"', "path": "C:\\new\\u0041", "price": 1.10})
    found = read_bytes(f"{record}\n{record}\n", name)
    assert lines(found) == ['{"note": "窯 🔥 says "hot"", "path": "C:\\new\\u0041", "price": 1.1}'] * 2
    assert found.warnings == []


def test_json_that_is_cut_short_is_read_with_a_warning():
    found = read_bytes('{"a": 1}\n{"note": "caf\\u00e9', "a.jsonl")
    assert "café" in found.reading.text and "from line 2 on" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '\n\n{"a": "x\\ny",\n\n\n "b": 1,\n "c": "Kiln"}'),
        ("a.mdx", "<A>\n  # One\n  <B>\n    Two\n  </B>\n</A>\nKiln"),
        ("a.rst", "One\n===\n\n.. note::\n\n   - Two\n     Kiln"),
        ("a.rst", "One\n===\n\nTwo\n\n----\nKiln\n----"),
    ],
)
def test_a_place_in_the_text_knows_its_line_in_the_file(name, text):
    reading = read_bytes(text, name).reading
    assert LineCounter(reading).line_at(reading.text.index("Kiln")) == 7
