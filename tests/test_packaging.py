import tomllib
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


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
