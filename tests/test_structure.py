"""Rules about the package's shape that import-linter cannot state."""

import ast
import graphlib
from pathlib import Path

import grimp

import postil

PACKAGE = Path(postil.__file__).parent


def test_no_module_imports_itself_by_any_way():
    graph = grimp.build_graph("postil", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(graphlib.TopologicalSorter(imports).static_order()) == graph.modules


def test_only_the_transitions_write_what_makes_a_documents_status():
    writers = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.keyword) and node.arg in ("standing", "published", "job")
    }
    assert writers == {"catalog/transitions.py"}
