"""Pictures of the viewer's main states: python -m scripts.make_screenshots FOLDER. `viewer.png` is the README's."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.support.browser import PROJECT, chromium, viewing
from tests.support.client import Client, connect
from tests.support.running import serving
from tests.support.samples import KILN, pdf
from tests.support.sessions import FEE, Session


def fill_library(agent: Client) -> dict[str, str]:
    """Returns each state's query."""
    paths = sorted((PROJECT / "examples").iterdir(), reverse=True)
    handbook, _, fees = (agent.add(file_path=str(path), collection="examples")["document_id"] for path in paths)
    session = Session(agent, document_id=fees, unit="row")
    for row, footnote, summary in (("row-2", "row-12", "What taking liquidity costs."), ("row-6", "row-14", "")):
        subtypes = {"fee_schedule": "fees_and_rebates"}
        session.annotate(row, **FEE, subtypes=subtypes, summary=summary, relations={"footnotes": [footnote]})
    section = agent.call("get_document_index", document_id=fees)["entries"][1]["section_id"]
    summary = "Six fee codes, charged **per share**. Adding liquidity earns a rebate."
    agent.call("update_index_entry", document_id=fees, section_id=section, long_description=summary)
    row = session.export(include_source=True)["row-2"]
    return {
        "viewer": f"document={fees}&page=1&start={row['start']}&end={row['end']}&summaries={section}",
        "library": "",
        "results": "q=what+does+a+port+cost",
        "scan": f"{agent.search('where can boats buy fuel?')[0]['url'].partition('?')[2]}&q=fuel",
        "text": f"document={handbook}&start=200&end=420",
        "empty": "collection=new",
    }


def main(folder: Path) -> None:
    screens: dict[str, dict[str, Any]] = {
        "": {},
        "-dark": {"color_scheme": "dark"},
        "-narrow": {"viewport": {"width": 390, "height": 800}},
    }
    with (
        TemporaryDirectory() as store,
        serving(Path(store), "--allow", PROJECT / "examples") as server,
        connect(server.url) as agent,
        chromium() as browser,
    ):
        states = fill_library(agent)
        for suffix, options in screens.items():
            with viewing(browser, **options) as viewer:
                for name, query in states.items():
                    viewer.page.goto(f"{server.base_url}/?{query}", wait_until="networkidle")
                    viewer.page.screenshot(path=folder / f"{name}{suffix}.png")
        with viewing(browser) as viewer:
            viewer.page.goto(f"{server.base_url}/?{states['text']}", wait_until="networkidle")
            viewer.drop({"kiln.md": KILN.encode(), "locked.pdf": pdf(KILN, password="secret")})
            viewer.page.get_by_text("1 file failed").wait_for()
            viewer.button("Add a section").click()
            viewer.page.screenshot(path=folder / "editing.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
