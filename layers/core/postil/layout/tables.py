"""Tables that only their alignment shows, as in financial statements."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from postil.layout import table_columns, table_headers
from postil.layout.cells import Line, Table, has_figures, is_amount, is_marker
from postil.layout.lines import Piece, Placed, Row, Rule, Run, join_lines, merged, rows_of
from postil.layout.table_columns import Column, place
from postil.values.figures import CURRENCY_SIGN, has_thousands

Stretch = list[Row] | Table | Placed
"""Rows of running text, a table, or what was laid out before."""

_MAX_HEADER_LINES = 12
_NO_FIGURE = re.compile(r"(?i)n[./]?[am]\.?|nil|none|\W+|\(?[a-z]\)?")
_CURRENCIES = ("$", "€", "£", "¥", "($")
_SUFFIX = re.compile(r"[)%]+|(?:\[\^[^\]]+\])+|pts|bps")
_LOOSE_SIGN = re.compile(rf"(?:(?<={CURRENCY_SIGN})|(?<=\()) (?=[\d(—])|(?<=[\d)—]) (?=[)%])")
_CAPTION = re.compile(r"(?i)(?:table|tabelle|tableau|tabla|таблица) [A-Z]?\d[\d.-]*[.:] \w")
_LEADER = re.compile(r"[.·…_]+")


def split(rows: list[Row], rules: Sequence[Rule]) -> Iterator[Stretch]:
    """A region's stretches in order."""
    waiting = [run for row in rows for run in row.runs if isinstance(run, Placed)]
    # What is placed beside text, as a chart is beside a table, follows that text instead of breaking it.
    rows = [Row(row.base, row.size, [run for run in row.runs if run not in waiting] or row.runs) for row in rows]
    celled = [Row(row.base, row.size, _cells(row)) for row in rows]
    done = index = 0
    while index < len(rows):
        start, end = index, index + 1
        found: list[Stretch] = []
        if len(celled[index].runs) > 1 and _is_text(rows[index]) and not _is_caption(celled[index]):
            end = _end(celled, index, rules)
            if table_columns.line_up(celled[index:end]):
                start = _start(celled, index, done, table_columns.find([], celled[index:end]))
                found = _tables(celled[start:end], rules)
        if found or not _is_text(rows[index]):
            yield rows[done:start]
            yield from found
            while waiting and waiting[0].base <= rows[end - 1].base + 0.5 * rows[end - 1].size:
                yield waiting.pop(0)
            done = end
        index = end if found or end - index > 40 else index + 1
    yield rows[done:]
    yield from waiting


def _is_text(row: Row) -> bool:
    return not any(isinstance(run, Placed) for run in row.runs)


def _is_caption(row: Row) -> bool:
    """With a page number beside it, "Table 2. Output" is a row in a list of tables."""
    return len(row.runs) < 3 and bool(_CAPTION.match(row.runs[0].text)) and not has_figures(row)


def _cells(row: Row) -> list[Run]:
    """A row's runs, with currency signs and brackets moved to their figures and without dotted leaders."""
    if not _is_text(row):
        return row.runs
    cells: list[Run] = []
    for run in (part for whole in row.runs for part in _parts(whole)):
        # A sign that stands alone beside another is a column's header.
        is_signed = cells and cells[-1].text in _CURRENCIES and run.text != "%"
        is_suffix = cells and _SUFFIX.fullmatch(run.text) and (run.text != "%" or is_amount(cells[-1].text))
        if is_signed or is_suffix:
            cells[-1] = merged([cells[-1], run])
        else:
            cells.append(run)
    if len(cells) > 1 and _ends_in_sign(cells[0]) and is_amount(cells[1].text):
        # A long label runs up to the sign of its first figure.
        *label, sign = cells[0].pieces
        cells[:2] = Run(label), Run([sign, *cells[1].pieces])
    if len(cells) == 2 and not is_amount(cells[1].text):
        first = cells[0]
        is_number = first.text.isdigit() and len(first.text) < 3 and (first.bold or first.size < 0.9 * cells[1].size)
        if is_marker(first.text) or is_number:
            return [merged(cells)]
    return cells or row.runs


def _ends_in_sign(label: Run) -> bool:
    if len(label.pieces) < 4 or label.pieces[-1].text not in _CURRENCIES:
        return False
    # "Price per ton, in $" names a unit.
    return not re.search(r"(?i)(?:,|\bin|\bUS) ?.$", label.text)


def _parts(run: Run) -> list[Run]:
    """Cuts a run at leaders, and between figures that stand closer than columns usually do."""
    if len(run.pieces) == 1:
        return [run]
    groups: list[list[Piece]] = [[]]
    has_leader = "...." in run.text or ". . . ." in run.text or run.text.endswith(" . .")
    for piece in run.pieces:
        if has_leader and _LEADER.fullmatch(piece.text):
            groups.append([])
            continue
        if groups[-1] and (before := groups[-1][-1]).text[-1] in "0123456789)%—":
            is_far = piece.left - before.right > 0.5 * piece.size and is_amount(piece.text)
            is_far |= piece.spaced and has_thousands(before.text) and has_thousands(piece.text)
            so_far = "".join(each.text for each in groups[-1])
            is_sign = piece.text in _CURRENCIES and (is_amount(so_far) or so_far in (")", "%", ")%"))
            if is_sign or (is_far and is_amount(before.text)):
                groups.append([])
        groups[-1].append(piece)
    return [Run(group) for group in groups if group] if len(groups) > 1 else [run]


def _end(rows: list[Row], start: int, rules: Sequence[Rule]) -> int:
    """Where the table that starts here would end: at a wide gap, a line of prose, or another header."""
    end = start + 1
    first_right, second_left = rows[start].runs[0].right, rows[start].runs[1].left
    last_figures = start if has_figures(rows[start]) else None
    for index in range(start + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        gap = (row.base - above.base) / above.size
        if gap > 3.6 or not _is_text(row) or row.size > 1.25 * rows[start].size + 1:
            break
        if last_figures == index - 1 and (header := _next_header(rows, start, index, rules)):
            return next((at for at in range(index, header) if not _is_rest_of_label(rows[at - 1], rows[at])), header)
        if len(row.runs) > 1:
            if has_figures(row):
                last_figures = index
            elif last_figures is not None and gap > 2.2 and all(run.bold for run in row.runs):
                break
            first_right, second_left, end = row.runs[0].right, row.runs[1].left, index + 1
            continue
        run = row.runs[0]
        in_first = run.left < min(first_right, second_left - 2 * run.size) + run.size
        is_long = run.right > second_left + run.size and not _goes_on_below(
            rows[start:end], rows[index + 1 : index + 2]
        )
        if in_first and (is_long or index - end >= 4):
            break
        if end == index and gap < 1.45 and (not in_first or run.text[:1].islower()):
            end = index + 1
    return end


def _goes_on_below(rows: list[Row], below: list[Row]) -> bool:
    """Whether the row below a long label has its figures in the columns of the rows above."""
    figures = [run for row in below for run in row.runs[1:] if is_amount(run.text)]
    cells = [run for row in rows[-30:] for run in row.runs[1:]]
    return len(figures) > 1 and all(any(abs(run.right - cell.right) < run.size for cell in cells) for run in figures)


def _is_rest_of_label(above: Row, row: Row) -> bool:
    return row.base - above.base < 1.45 * above.size and row.runs[0].text[:1].islower()


def _next_header(rows: list[Row], start: int, index: int, rules: Sequence[Rule]) -> int | None:
    """If the lines between the figures before `index` and the next figures head a new table, the first of them."""
    if has_figures(rows[index]):
        return None
    end = next((at for at in range(index, min(index + _MAX_HEADER_LINES, len(rows))) if has_figures(rows[at])), None)
    if end is None:
        return None
    figures = [run for row in rows[start : end + 1] for run in row.runs[1:] if is_amount(run.text)]
    earlier = rows[max(start - 2, 0) : next(at for at in range(start, index) if has_figures(rows[at]))]
    known = {run.text for row in earlier for run in row.runs}
    left = min(run.left for run in figures)

    def heads_figures(run: Run) -> bool:
        is_over = any(run.left < figure.right + run.size and figure.left < run.right + run.size for figure in figures)
        return is_over and run.left > left - 8 * run.size and not _NO_FIGURE.fullmatch(run.text)

    heading = {at: names for at in range(index, end) if (names := list(filter(heads_figures, rows[at].runs)))}
    has_same_words = any(len(rows[at].runs) > 1 and {run.text for run in rows[at].runs} <= known for at in heading)
    if max(map(len, heading.values()), default=0) < 2 and not has_same_words:
        return None
    names = [run for each in heading.values() for run in each]
    first, last = min(heading), max(heading)
    is_repeated = sum(run.text in known for run in names) > len(names) / 2
    is_set_off = rows[first].base - rows[index - 1].base > 1.8 * rows[first].size
    is_marked = all(run.bold for run in names) or _is_ruled(rules, rows[last], rows[last + 1], names[-1].middle)
    return first if is_repeated or (is_set_off and is_marked) else None


def _is_ruled(rules: Sequence[Rule], above: Row, below: Row, x: float) -> bool:
    return any(rule.horizontal and above.base < rule.at < below.base and rule.start < x < rule.end for rule in rules)


def _start(rows: list[Row], start: int, limit: int, columns: list[Column]) -> int:
    """Takes in the lines above that head the columns, such as "Year ended December 31"."""
    index = start
    while index > max(limit, start - _MAX_HEADER_LINES) and len(columns) > 1 and _is_text(row := rows[index - 1]):
        # A table that begins with figures has yet to meet its header, which may lie beyond a gap or a label.
        is_headless = has_figures(rows[start])
        gap = (rows[index].base - row.base) / row.size
        if gap > (3.2 if is_headless else 2.2) or row.size > 1.2 * rows[index].size:
            break
        margin = max(columns[0].right, columns[1].left - 6 * row.size)
        is_label = row.runs[0].right < columns[1].left
        # A title is centred on the page, and so stands over the labels of a table of contents.
        is_title = (
            is_headless
            and len(row.runs) == 1
            and row.runs[0].right < columns[-1].left
            and not any(column.has_figures and column.overlap(row.runs[0]) > -2 * row.size for column in columns)
        )
        if is_title or _is_caption(row):
            break
        if row.runs[0].left >= margin or (is_label and len(row.runs) > 1 and not has_figures(row)):
            start = index - 1
        elif not (is_label and len(row.runs) == 1 and start - index < 3 and (is_headless or gap < 1.45)):
            break
        index -= 1
    return start


def _tables(rows: list[Row], rules: Sequence[Rule]) -> list[Stretch]:
    """One table, or those that stand side by side in these rows."""
    top, bottom = rows[0].base - 2 * rows[0].size, rows[-1].base + rows[-1].size
    rules = [rule for rule in rules if not rule.horizontal or top < rule.at < bottom]
    header_count = _header_count(rows, rules)
    columns = table_columns.find(rows[:header_count], rows[header_count:])
    if len(columns) < 2:
        return []
    lines = table_headers.lines_of(rows[:header_count], columns, rules)
    steps = [row.base - above.base for above, row in pairwise(rows) if has_figures(above) and has_figures(row)]
    pitch = min(steps) if len(steps) > 2 else 0
    for number, row in enumerate(rows[header_count:], header_count):
        line = _line(row, columns)
        if number > header_count and _continues(lines[-1], line, rows[number - 1], row, pitch, columns[0]):
            lines[-1].cells = [join_lines(pair) for pair in zip(lines[-1].cells, line.cells, strict=True)]
            lines[-1].runs += line.runs
        else:
            lines.append(line)
    gaps = ((before.right + column.left) / 2 for before, column in pairwise(columns))
    table = Table(lines, header_count, [columns[0].left, *gaps, columns[-1].right])
    if (x := _seam(table, rules)) is None:
        return [table]
    runs = [run for row in rows for run in row.runs]
    sides = [run for run in runs if run.middle < x], [run for run in runs if run.middle >= x]
    return [stretch for side in sides for stretch in split(rows_of(side), rules)]


def _line(row: Row, columns: list[Column]) -> Line:
    cells = [""] * len(columns)
    for run in row.runs:
        index = place(run, columns)
        cells[index] = f"{cells[index]} {run.text}".lstrip()
    return Line([_LOOSE_SIGN.sub("", cell) for cell in cells], list(row.runs))


def _seam(table: Table, rules: Sequence[Rule]) -> float | None:
    """Where a second table begins beside the first: at labels that follow figures, and head or rule themselves."""
    heads, body = table.lines[: table.header_count], table.lines[table.header_count :]
    names = [join_lines(cells) for cells in zip(*(line.cells for line in heads), strict=True)]
    columns = [list(filter(None, cells)) for cells in zip(*(line.cells for line in body), strict=True)]
    are_figures = [sum(map(is_amount, cells)) > len(cells) / 2 for cells in columns]
    for index in range(2, len(columns) - 1):
        x = table.edges[index]
        if names and names[index] and names[index] == names[0]:
            return x
        if are_figures[0] or are_figures[index - 1 : index + 2] != [True, False, True]:
            continue
        labels = [line.cells[index] for line in body if line.cells[index + 1]]
        if not all(labels) or len(set(labels)) < len(labels):
            continue
        level = [rule for rule in rules if rule.horizontal]
        places = (table.edges[1], x, table.edges[index + 1])
        ruled = [any(rule.start < at < rule.end for rule in level) for at in places]
        lengths = [max(n for n, line in enumerate(body) if any(line.cells[at : at + 2])) for at in (0, index)]
        is_ragged = lengths[0] < lengths[1] or lengths[0] > lengths[1] + 1
        if ruled == [True, False, True] or (is_ragged and not any(ruled)):
            return x
    return None


def _header_count(rows: list[Row], rules: Sequence[Rule]) -> int:
    """The rows before the first figures, less the labels that lead up to those."""
    margin = min(row.runs[0].left for row in rows) + 4 * rows[0].size
    for count, row in enumerate(rows[:_MAX_HEADER_LINES]):
        if not has_figures(row) or _ends_header(rows, count, rules):
            continue
        first_figure = next(run for run in row.runs[1:] if is_amount(run.text))
        while count and (above := rows[count - 1]).runs[0].left < margin:
            is_under_rule = count > 1 and _is_ruled(rules, rows[count - 2], above, first_figure.middle)
            if len(above.runs) > 1 and not (is_under_rule and above.runs[-1].right < first_figure.left - 2 * row.size):
                break
            count -= 1
        labelled = [row for row in rows[:count] if len(row.runs) > 1 and row.runs[0].left < margin]
        if sum(not row.runs[0].bold for row in labelled) <= 2:
            return count
        break
    bold = next((count for count, row in enumerate(rows[:4]) if not all(run.bold for run in row.runs)), 1)
    return min(max(bold, 1), len(rows) - 1)


def _ends_header(rows: list[Row], index: int, rules: Sequence[Rule]) -> bool:
    """Whether a row of figures names the columns, as "$10,000" or "30" can: the header's rule lies below it."""
    row = rows[index]
    if index + 1 == len(rows):
        return False
    x = row.runs[-1].middle
    below = [later for later in rows[index + 1 :] if has_figures(later)]
    is_unlabelled = bool(below) and all(row.runs[0].left > later.runs[0].right for later in below)
    if is_unlabelled and not re.search("[,.$€£]", merged(row.runs).text):
        return True
    if not index:
        is_bold = all(run.bold for run in row.runs) and not all(run.bold for run in rows[1].runs)
        return is_bold and not all(is_amount(run.text) and re.search("[,.$€£]", run.text) for run in row.runs[1:])
    above = rows[index - 1]
    is_close = row.base - above.base < 1.5 * row.size and len(above.runs) > 1
    is_body_ruled = any(_is_ruled(rules, *pair, x) for pair in pairwise(rows[index + 1 : index + 5]))
    is_long = all(_is_ruled(rules, row, rows[index + 1], at) for at in (row.runs[0].middle, x))
    return is_close and is_long and not _is_ruled(rules, above, row, x) and len(rows) > index + 4 and not is_body_ruled


def _continues(above: Line, line: Line, upper: Row, row: Row, pitch: float, labels: Column) -> bool:
    """Whether this line of print is the rest of the row above. `pitch` is the least distance between whole rows."""
    gap = (row.base - upper.base) / row.size
    clash = any(is_amount(one) and bool(other) for one, other in zip(above.cells[1:], line.cells[1:], strict=True))
    if gap > 1.5 or clash:
        return False
    if gap < 0.9 or not line.cells[0]:
        # Figures may stand level with the last line of a wrapped description.
        is_wrapped = any(one and other for one, other in zip(above.cells, line.cells, strict=True))
        return gap < 0.9 or is_wrapped or not any(map(is_amount, line.cells))
    is_open = bool(re.search(r"(?:[,&-]|\b(?:and|of|to|for|the|in|from|on|by|or))$", above.cells[0]))
    is_partial = not any(above.cells[1:]) or not any(line.cells[1:])
    if is_partial:
        is_tight = row.base - upper.base < 0.88 * pitch and upper.runs[0].bold == row.runs[0].bold
        is_tight &= row.runs[0].left > above.runs[0].left - 1
        # Items are indented under their group's name. So is the rest of a label, but that had no room above.
        word = row.runs[0].pieces[0]
        had_room = upper.runs[0].right + word.right - word.left + row.size < labels.right
        is_tight &= not (had_room and word.left > upper.runs[0].left + 0.5 * row.size)
        return (line.cells[0][0].islower() or is_open or is_tight) and not above.cells[0].endswith(":")
    return not above.cells[0][:1].islower() and all(cell[0].islower() for cell in line.cells if cell)
