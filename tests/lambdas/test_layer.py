import json
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.utils import canonicalize_name

REQUIREMENTS = Path(__file__).parents[2] / "layers/core/requirements.txt"
# The sweep also makes the moves, which are imported by their names.
PROGRAM = """
import importlib, json, pkgutil, sys
import postil.ingest.inbox, postil.lambdas.intake, postil.migrations
for module in pkgutil.iter_modules(postil.migrations.__path__):
    importlib.import_module(f"postil.migrations.{module.name}")
own = [module for name, module in list(sys.modules.items()) if name.startswith("postil")]
values = [value for module in own for value in vars(module).values()]
print(json.dumps([getattr(value, "__module__", None) or getattr(value, "__name__", "") for value in values]))
"""


def test_the_intake_functions_layer_has_all_that_it_imports():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=True)
    distributions = packages_distributions()
    packages = {name.partition(".")[0] for name in json.loads(done.stdout)} - {"postil"}
    needed = {canonicalize_name(each) for package in packages for each in distributions.get(package, [])}
    pinned = {line.partition("==")[0] for line in REQUIREMENTS.read_text().splitlines()}
    assert "google-re2" in needed and needed - pinned == set()
