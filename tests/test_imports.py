"""What the package imports: no module in a cycle, and no library that it does not declare."""

import ast
import graphlib
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted((ROOT / "npgene").rglob("*.py"))
}


def imports(node):
    """The dotted names that code imports when it runs, inside functions too."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for_types = isinstance(node, ast.If) and ast.unparse(node.test) in (
        "TYPE_CHECKING",
        "typing.TYPE_CHECKING",
    )
    for child in node.orelse if for_types else ast.iter_child_nodes(node):
        yield from imports(child)


def cycle(sources):
    """Modules that import each other in a ring, or None. `sources` maps a module to its code."""
    graph = {}
    for module, code in sources.items():
        names = imports(ast.parse(code))
        graph[module] = {name if name in sources else name.rpartition(".")[0] for name in names}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.mark.parametrize(
    ("code", "closes"),
    [
        ("import p.a", True),
        ("from p import a", True),
        ("def f():\n    from p.a import g", True),
        ("if TYPE_CHECKING:\n    from p.a import g", False),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    import p.a", True),
    ],
)
def test_a_cycle_is_seen_however_it_is_spelt(code, closes):
    assert bool(cycle({"p.a": "from p.b import f", "p.b": code})) == closes


def test_no_modules_import_each_other():
    assert cycle({name: path.read_text("utf-8") for name, path in MODULES.items()}) is None


def bounds(requirements):
    return {canonicalize_name(r.name): str(r.specifier) for r in map(Requirement, requirements)}


PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
DECLARED = bounds(PROJECT["dependencies"])


def test_every_imported_library_is_declared():
    sources = [*MODULES.values(), *(ROOT / "workflow").rglob("*.py"), ROOT / "scripts/step.py"]
    names = {name for path in sources for name in imports(ast.parse(path.read_text("utf-8")))}
    libraries = {name.partition(".")[0] for name in names} - {"npgene", *sys.stdlib_module_names}
    providers = packages_distributions()
    assert "llvmlite" in libraries
    assert not {
        library
        for library in libraries
        if DECLARED.keys().isdisjoint(map(canonicalize_name, providers.get(library, [])))
    }


def test_every_dependency_has_a_lower_bound_and_a_pin_that_meets_it():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    pins = bounds(line for line in lines if not line.startswith("#"))
    for each in map(Requirement, PROJECT["dependencies"]):
        assert ">=" in str(each.specifier), each  # which `make test-lowest` installs
        assert pins[canonicalize_name(each.name)].removeprefix("==") in each.specifier


def test_the_conda_environment_has_the_same_bounds():
    environment = yaml.safe_load((ROOT / "workflow/envs/npgene.yaml").read_text("utf-8"))
    *from_conda, from_pip = environment["dependencies"]
    conda = bounds(from_conda + from_pip["pip"])
    conda["matplotlib"] = conda.pop("matplotlib-base")
    assert conda.pop("python") == PROJECT["requires-python"]
    del conda["pip"]
    # Jobs take Snakemake from the environment that runs it.
    assert conda == {name: bound for name, bound in DECLARED.items() if name != "snakemake"}


def test_the_snakefile_asks_for_the_declared_snakemake():
    lowest = DECLARED["snakemake"].removeprefix(">=")
    assert f'min_version("{lowest}")' in (ROOT / "workflow/Snakefile").read_text("utf-8")
