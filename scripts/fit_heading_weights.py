"""Fits the weights of the signs of headings, and writes them to layout/headings/weights.py.

    python -m scripts.fit_heading_weights PDF...

A PDF's true headings are those of the Markdown file beside it that has its name, or else those that its bookmarks name.
The fit is a logistic regression that starts from BELIEFS and is drawn back to them, so a sign that the files seldom
show keeps about the weight that it has there. docs/pdf.md names the files that today's weights were fitted on.
"""

import argparse
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np

from postil.formats import steps
from postil.formats.pdf.file import bookmarks, opened
from postil.layout import document
from postil.layout.headings import signs, titles, weights
from postil.layout.headings.body import Body
from postil.layout.signs import Signs, Weights
from postil.settings import Settings
from postil.text.model import Original

BELIEFS = Weights(
    prior=-4.5,
    of_sign={
        "larger": 2,
        "much_larger": 2.5,
        "smaller": -3,
        "bold": 3.5,
        "sentence_in_title_type": 1,
        "italic": 1,
        "coloured": 1,
        "other_font": 1,
        "spread": -2.5,
        "link": -1.5,
        "labelled": 3,
        "numbered": 1.7,
        "stock_title": 3,
        "capitals": 3,
        "title_case": 1,
        "short": 0.7,
        "long": -3.7,
        "begins_in_lower_case": -6,
        "ends_in_full_stop": -3,
        "ends_in_colon": -2,
        "ends_in_comma": -7,
        "ends_in_amount": -1,
        "few_letters": -6,
        "name_and_value": -1,
        "caption": -10,
        "contents_entry": -10,
        "date_or_address": -8,
        "remark_or_formula": -9,
        "above_prose": 1.9,
        "above_table_or_list": 1,
        "above_picture": 1,
        "names_list": 1.5,
        "above_subheading": 1,
        "above_larger_title": -2,
        "above_figures": -1.5,
        "nothing_below": -1,
        "nearer_to_what_follows": 0.5,
        "tight_under_its_like": -1,
        "under_caption": -3,
        "under_picture": -1.5,
        "centred": 1.2,
        "in_top_margin": -1,
        "in_bottom_margin": -3,
        "beside_page_number": -4,
        "in_series": 6,
        "in_contents": 7,
        "look_of_other_headings": 1.8,
        "largest_on_page": 1,
        "tops_page": 2.5,
        "in_crowd": -3,
        "on_most_pages": -7,
    },
)
DOUBT = 0.5
"""The standard deviation of each belief, in log odds."""
MAX_LINES_PER_FILE = 150
"""The lines of a longer file count for less, so that it does not drown the others."""
MIN_LIKENESS = 0.8
NEWTON_STEPS = 40
STEP_SHARE = 0.5


class Example(NamedTuple):
    signs: Signs
    is_heading: bool


def examples_in(path: Path) -> Iterator[Example]:
    original = Original(path, path.name, Settings())
    plan = steps.inspect("pdf", original)
    part = steps.extract("pdf", original, range(1, (plan.page_count or 0) + 1))
    blocks = titles.with_parts_joined(document.join_pages(part.blocks))
    headings = true_headings(original)
    for index, found in signs.of_lines(blocks, Body(blocks)):
        key = titles.key_of(blocks[index].text)
        on_page = [title for page, title in headings if page in (None, blocks[index].page)]
        yield Example(found, any(are_alike(key, titles.key_of(title)) for title in on_page))


def true_headings(original: Original) -> list[tuple[int | None, str]]:
    """Each with its page, if that is known."""
    transcript = original.path.with_suffix(".md")
    if transcript.exists():
        return [(None, title) for title in re.findall(r"^#+ (.+)", transcript.read_text("utf-8"), re.MULTILINE)]
    with opened(original) as pdf:
        return [(bookmark.page, bookmark.title) for bookmark in bookmarks(pdf)]


def are_alike(key: str, title: str) -> bool:
    """A line may also be half of its title, or twice it with a label."""
    shorter, longer = sorted((key, title), key=len)
    is_half = shorter in longer and len(shorter) >= len(longer) / 2
    return is_half or SequenceMatcher(None, key, title).ratio() > MIN_LIKENESS


def fit(files: list[list[Example]]) -> Weights:
    names = list(BELIEFS.of_sign)
    rows, labels, importances = [], [], []
    for examples in files:
        for example in examples:
            rows.append([1, *(example.signs[name] for name in names)])
            labels.append(example.is_heading)
            importances.append(min(1, MAX_LINES_PER_FILE / len(examples)))
    shown, truth, importance = np.array(rows, float), np.array(labels, float), np.array(importances)
    believed = np.array([BELIEFS.prior, *BELIEFS.of_sign.values()])
    fitted = believed.copy()
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-shown @ fitted))
        slope = shown.T @ (importance * (chance - truth)) + (fitted - believed) / DOUBT**2
        curvature = (shown.T * importance * chance * (1 - chance)) @ shown + np.eye(len(fitted)) / DOUBT**2
        fitted -= STEP_SHARE * np.linalg.solve(curvature, slope)
    prior, *rest = fitted.round(1).tolist()
    return Weights(prior, dict(zip(names, rest, strict=True)))


def f1(fitted: Weights, examples: list[Example]) -> float:
    chosen = [example for example in examples if fitted.score(example.signs) > 0]
    right = sum(example.is_heading for example in chosen)
    wanted = sum(example.is_heading for example in examples)
    return 2 * right / max(len(chosen) + wanted, 1)


def source_of(fitted: Weights) -> str:
    lines = "".join(f'        "{name}": {weight},\n' for name, weight in fitted.of_sign.items())
    return (
        '"""What each sign of a heading counts, in log odds. scripts/fit_heading_weights.py writes this file."""\n\n'
        "from postil.layout.signs import Weights\n\n"
        f"WEIGHTS = Weights(\n    prior={fitted.prior},\n    of_sign={{\n{lines}    }},\n)\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pdfs", nargs="+", type=Path)
    files = [list(examples_in(path)) for path in parser.parse_args().pdfs]
    fitted = fit(files)
    Path(weights.__file__).write_text(source_of(fitted))
    examples = [example for each in files for example in each]
    print(f"F1 on {len(examples):,} lines: {f1(BELIEFS, examples):.3f} believed, {f1(fitted, examples):.3f} fitted")


if __name__ == "__main__":
    main()
