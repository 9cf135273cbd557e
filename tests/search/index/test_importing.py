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
