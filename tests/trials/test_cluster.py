"""Nothing of ours starts Ray but through tests/cluster.py, which keeps it from asking cloud metadata addresses."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def unguarded(code):
    """The lines that could start a cluster, outside `with local_cluster()`. Ray starts one at its first use."""

    def search(node):
        if isinstance(node, ast.With) and any(ast.unparse(item) == "local_cluster()" for item in node.items):
            return
        if isinstance(node, ast.Call) and re.match(r"ray\.|(\w+\.)*RayExecutor$", ast.unparse(node.func)):
            yield node.lineno
        if isinstance(node, ast.ImportFrom) and node.module == "ray":
            yield node.lineno
        for child in ast.iter_child_nodes(node):
            yield from search(child)

    return list(search(ast.parse(code)))


def test_the_search_tells_guarded_from_unguarded():
    assert unguarded("RayExecutor()\nwith local_cluster():\n RayExecutor()\nray.init()") == [1, 4]


def test_no_test_benchmark_or_example_starts_ray_by_itself():
    sources = {
        path: path.read_text() for folder in ("tests", "bench", "examples") for path in ROOT.glob(f"{folder}/**/*.py")
    }
    del sources[ROOT / "tests/cluster.py"]
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        sources[page] = "".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text()))
    found = {path.name: unguarded(code) for path, code in sources.items() if re.search(r"\b[Rr]ay", code)}
    assert found["test_forks.py"] == []
    assert not any(found.values()), found
