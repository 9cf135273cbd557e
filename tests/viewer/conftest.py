import os
import re
import shlex
import subprocess

import pytest

from tests.support.browser import PROJECT, chromium, viewing
from tests.support.client import connect, eventually
from tests.support.running import Served
from tests.support.samples import pdf
from tests.support.sessions import FEE, Session

GUIDE = """# Boats

Everything about boats.

## Hulls

### Planking

#### Larch

##### Knots in larch

Reject a plank with a dead knot.

## Sails

Reef early when the wind rises.

# Harbours

Moor bow first.
"""


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The tests on the hosted stack go to one worker, so that it is started once."""
    for item in items:
        if item.get_closest_marker("browser") and item.get_closest_marker("cloud"):
            item.add_marker(pytest.mark.xdist_group("hosted"))


@pytest.fixture(scope="package")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def viewer(browser):
    with viewing(browser) as opened:
        yield opened


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """The command that `make run` runs. Only the store and the port are the test's, and come from the environment."""
    recipe = subprocess.run(["make", "--dry-run", "run"], cwd=PROJECT, capture_output=True, text=True, check=True)
    (command,) = [shlex.split(line) for line in recipe.stdout.splitlines() if "/postil serve" in line]
    folder = tmp_path_factory.mktemp("viewer")
    log = folder / "log"
    environment = os.environ | {"POSTIL_STORE": str(folder / "store"), "POSTIL_PORT": "0"}
    with log.open("w") as file:
        process = subprocess.Popen(command, cwd=PROJECT, env=environment, stdout=file, stderr=file)

    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(r"MCP +(\S+)/mcp", log.read_text())

    try:
        yield Served(eventually(announced)[1], process, log)
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="package")
def agent(server):
    with connect(server.url) as client:
        yield client


@pytest.fixture(scope="package")
def examples(agent):
    """The collection `examples`: its documents' ids by filename, newest first."""

    def listed():
        found = agent.call("knowledge-show", collection="examples")["documents"]
        ready = [each for each in found if each["status"] == "ready"]
        return len(ready) == len(list((PROJECT / "examples").rglob("*.*"))) and found

    ids = {each["filename"]: each["document_id"] for each in eventually(listed, 300, pause=0.5)}
    session = Session(agent, document_id=ids["fee-schedule.pdf"], unit="row")
    session.annotate("row-2", **FEE, summary="The price of taking", tags=["taker"], relations={"footnotes": ["row-12"]})
    return ids


@pytest.fixture(scope="package")
def add_file(agent, tmp_path_factory):
    def add(name, data, collection):
        path = tmp_path_factory.mktemp("added") / name
        path.write_bytes(data)
        return agent.add(upload_id=agent.upload(path), collection=collection)["document_id"]

    return add


@pytest.fixture(scope="package")
def long_pdf(add_file):
    """Forty pages, each with a heading. Three of them speak of a heron."""
    # Headings that differed only by a number would be read as a running header.
    colours, birds = (
        ["Red", "Blue", "Green", "Black", "White", "Brown", "Pale", "Dark"],
        ["owls", "ducks", "geese", "swans", "gulls"],
    )
    pages = [f"# {colour} {bird}\nNothing but {colour.lower()} {bird} here." for colour in colours for bird in birds]
    for number in (2, 21, 39):
        pages[number - 1] += "\nA grey heron stands in the reeds."
    return add_file("long.pdf", pdf(*pages), "long")


@pytest.fixture
def collection(request):
    """A name that no other test uses."""
    return request.node.name[5:60].replace("[", "-").replace("]", "")


@pytest.fixture
def guide(agent, collection):
    """A new collection with one document: the collection's name, and the document's id."""
    return collection, agent.add(GUIDE, filename="guide.md", collection=collection)["document_id"]
