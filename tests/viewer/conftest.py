import pytest

from tests.support.browser import PROJECT, chromium, viewing
from tests.support.client import connect
from tests.support.running import serving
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
    with serving(tmp_path_factory.mktemp("viewer"), "--allow", PROJECT / "examples") as served:
        yield served


@pytest.fixture(scope="package")
def agent(server):
    with connect(server.url) as client:
        yield client


@pytest.fixture(scope="package")
def examples(agent):
    """The collection `examples`: its documents' ids by filename."""
    paths = sorted((PROJECT / "examples").iterdir())
    ids = {path.name: agent.add(file_path=str(path), collection="examples")["document_id"] for path in paths}
    session = Session(agent, document_id=ids["fee-schedule.pdf"], unit="row")
    session.annotate("row-2", **FEE, summary="The price of taking", tags=["taker"], relations={"footnotes": ["row-12"]})
    return ids


@pytest.fixture
def guide(agent, request):
    """A new collection with one document: the collection's name, and the document's id."""
    name = request.node.name[:60].replace("[", "-").replace("]", "")
    return name, agent.add(GUIDE, filename="guide.md", collection=name)["document_id"]
