import ast
import re
import sys
import tomllib
from fnmatch import fnmatch
from importlib.metadata import packages_distributions
from pathlib import Path
from pkgutil import resolve_name

from explorer.cli.main import main

ROOT = Path(__file__).parent.parent
DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT, SETUP = DECLARED["project"], DECLARED["tool"]["setuptools"]


def test_every_package_reaches_the_wheel():
    found = {
        ".".join(p.parent.relative_to(ROOT).parts) for p in ROOT.glob("explorer/**/__init__.py")
    }
    assert found | set(SETUP["package-dir"]) == set(SETUP["packages"])


def test_every_asset_and_example_reaches_the_wheel():
    for folder in ("assets", "datasets"):
        patterns = ["*.py", "*.pyc", *SETUP["package-data"][f"explorer.{folder}"]]
        for path in filter(Path.is_file, (ROOT / folder).rglob("[!.]*")):
            name = path.relative_to(ROOT / folder).as_posix()
            assert any(fnmatch(name, pattern) for pattern in patterns), name


def imported_libraries():
    for path in ROOT.glob("explorer/**/*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def plain_names(requirements):
    return {re.match(r"[\w-]+", text)[0].lower().replace("_", "-") for text in requirements}


def test_every_imported_library_is_installed_with_the_program():
    extras = PROJECT["optional-dependencies"]
    declared = plain_names([*PROJECT["dependencies"], *extras["cluster"], *extras["embeddings"]])
    come_along = {"cloudpickle", "llvmlite", "markupsafe", "shiboken6"}
    foreign = set(imported_libraries()) - sys.stdlib_module_names - come_along - {"explorer"}
    owners = packages_distributions()
    assert [name for name in foreign if not plain_names(owners.get(name, [name])) & declared] == []


def test_both_commands_start_the_program():
    commands = PROJECT["scripts"] | PROJECT["gui-scripts"]
    assert [resolve_name(target) for target in commands.values()] == [main, main]


def test_nothing_advises_installing_by_a_name_that_belongs_to_another_package():
    by_name = re.compile(rf"{PROJECT['name']}['\"\s]*\[[a-z]+\]|\binstall\W+{PROJECT['name']}")
    files = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("explorer/**/*.py")]
    assert [file.name for file in files if by_name.search(file.read_text("utf-8"))] == []


def test_threadpoolctl_is_new_enough_to_find_the_blas_of_numpy_2():
    [wanted] = (text for text in PROJECT["dependencies"] if text.startswith("threadpoolctl"))
    assert tuple(map(int, re.findall(r"\d+", wanted))) >= (3, 5)
