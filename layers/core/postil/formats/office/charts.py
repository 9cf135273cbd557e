"""A chart as its titles and a table of the data that it caches."""

from contextlib import suppress

from postil.formats import table_layout
from postil.formats.office.xml import Element, child, children, descendants, integer, is_on, name
from postil.formats.sheets import number_formats as numbers
from postil.text import markup
from postil.text.model import Block

Points = dict[int, str]


def blocks_of(chart: Element, page: int | None) -> list[Block]:
    title = _title(child(chart, "chart", "title"))
    blocks = [Block("paragraph", f"Chart: {title}", page)] if title else []
    axes = [_title(found) for found in descendants(child(chart, "chart", "plotArea"), "title")]
    if any(axes):
        blocks.append(Block("paragraph", f"Axes: {'; '.join(filter(None, axes))}", page))
    from_1904 = is_on(child(chart, "date1904"))
    # Series over the same categories share a table.
    groups: dict[tuple[tuple[int, str], ...], list[tuple[str, Points]]] = {}
    for label, categories, values in _series(chart, from_1904):
        groups.setdefault(tuple(categories.items()), []).append((label, values))
    for key, columns in groups.items():
        categories = dict(key)
        rows = [["Category", *(label for label, _ in columns)]]
        for index in sorted(set(categories).union(*(values for _, values in columns))):
            rows.append([categories.get(index, str(index + 1)), *(values.get(index, "") for _, values in columns)])
        if len(rows) > 1:
            blocks += table_layout.lay_out(
                [[table_layout.Content([Block("paragraph", text)]) for text in row] for row in rows], page
            )
    return blocks


def _series(chart: Element, from_1904: bool) -> list[tuple[str, Points, Points]]:
    found = []
    for number, series in enumerate(descendants(chart, "ser"), 1):
        parts = {name(part): part for part in series}
        label = _title(parts.get("tx")) or f"Series {number}"
        categories = _points(parts.get("cat", parts.get("xVal")), from_1904)
        found.append((label, categories, _points(parts.get("val", parts.get("yVal")), from_1904)))
        if "bubbleSize" in parts:
            found.append((f"{label} (size)", categories, _points(parts["bubbleSize"], from_1904)))
    # The charts of Office 2016, such as waterfalls, keep their data apart from their series.
    labels = [_title(child(series, "tx")) for series in descendants(chart, "series")]
    for number, data in enumerate(children(child(chart, "chartData"), "data")):
        label = "".join(labels[number : number + 1]) or f"Series {number + 1}"
        found.append((label, _points(child(data, "strDim"), from_1904), _points(child(data, "numDim"), from_1904)))
    return found


def _points(source: Element | None, from_1904: bool) -> Points:
    code = next(descendants(source, "formatCode"), None)
    show = None if code is None else numbers.shower(code.text or "", from_1904)
    points: Points = {}
    for point in descendants(source, "pt"):
        text = point.findtext("{*}v") or (point.text or "").strip()
        if show:
            with suppress(ValueError, OverflowError):
                text = show(float(text))
        # Categories with several levels come innermost first.
        index = integer(point.get("idx"))
        points[index] = f"{text} {points[index]}" if index in points else text
    return points


def _title(element: Element | None) -> str:
    lines = ["".join(run.text or "" for run in descendants(line, "t")) for line in descendants(element, "p")]
    return markup.one_line(" ".join(lines)) or " ".join(cached.text or "" for cached in descendants(element, "v"))
