import ast
import subprocess
import sys
from pathlib import Path

import pytest

import bigcomm
from bigcomm.cli.main import COMMANDS

PACKAGE = Path(bigcomm.__file__).parent
LAYERS = [
    *("errors", "arrays", "options", "kernels", "engine", "io", "graph", "linalg", "embedding"),
    "partition",
    *("blockmodel", "significance", "membership", "methods", "stored", "result", "pipeline", "api"),
    *("spectral_embedding", "description", "sklearn"),
    *("metrics", "theory", "models", "plot", "cli", "__main__", "__init__"),
]
ONLY_IN = {
    "numba": "kernels/",
    "llvmlite": "kernels/",
    "dask": "engine/cluster.py",
    "distributed": ("engine/cluster.py", "engine/actors.py"),
    "matplotlib": "plot/",
    "jinja2": "description/page.py",
    "sklearn": "sklearn.py",
    **dict.fromkeys(["sknetwork", "networkit", "pandas", "polars"], "nowhere"),
}


def imports():
    for path in PACKAGE.rglob("*.py"):
        file = path.relative_to(PACKAGE).as_posix()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((file, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((file, [*node.module.split("."), alias.name]) for alias in node.names)


def test_imports_run_one_way():
    def layer(file):
        return LAYERS.index(file.split("/")[0].removesuffix(".py"))

    upward = [
        (file, name)
        for file, name in imports()
        if name[0] == "bigcomm" and name[1] != "__version__" and layer(name[1]) > layer(file)
    ]
    assert upward == []


def test_libraries_stay_in_their_place():
    assert [(f, name) for f, name in imports() if not f.startswith(ONLY_IN.get(name[0], ""))] == []


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    return set(output.stdout.decode().splitlines()[-1].split())


def test_import_and_help_are_light():
    code = f"import bigcomm.cli.main as m; m.build_parser({list(COMMANDS)}).format_help()"
    assert not loaded_by(code) & {"numba", "scipy", "pyarrow"}


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_the_main_job_loads_nothing_that_it_does_not_use(ending, tmp_path):
    edges, out = tmp_path / f"edges.{ending}", tmp_path / f"out.{ending}"
    bigcomm.models.planted(600, 8000, 3, 0.1).write(edges)
    loaded = loaded_by(f"import bigcomm; bigcomm.detect(r'{edges}', 3).write(r'{out}')")
    assert not loaded & {"pandas", "igraph", "matplotlib", "dask", "scipy.sparse", "scipy.optimize"}
