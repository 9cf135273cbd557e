import subprocess
import sys

PROGRAM = """
import sys
from postil.search.index.importing import import_lancedb
import_lancedb()
print("lance_namespace_urllib3_client.api" in sys.modules)
from lance_namespace_urllib3_client import TableApi
print(TableApi.__name__)
"""


def test_lancedbs_rest_client_is_loaded_only_for_a_program_that_asks_for_it():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False", "TableApi"]


# With vectors that are all alike, one of the index's two partitions stays empty, and Lance would warn of that.
INDEXING = """
import sys
from postil.search.index.importing import import_lancedb
import_lancedb()
from postil.search.index.location import IndexLocation
from postil.search.index.table import TableWriter
table = TableWriter(IndexLocation(sys.argv[1]), "rows")
table.add([{"id": str(number), "words": "kiln", "vector": [1.0, 0, 0, 0]} for number in range(2100)])
table.build_indexes()
"""


def test_lance_writes_nothing_to_a_programs_stderr(tmp_path, monkeypatch):
    monkeypatch.delenv("LANCEDB_LOG")
    done = subprocess.run([sys.executable, "-c", INDEXING, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
