import re
import shlex
import shutil
from pathlib import Path

from explorer.cli.main import main

ROOT = Path(__file__).parent.parent


def test_the_python_examples_run(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert (tmp_path / "digits.svg").stat().st_size > 0


def test_the_command_examples_run(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    commands = re.findall(r"^prototype-explorer (.*)$", page, re.MULTILINE)
    assert {main(shlex.split(command)) for command in commands} == {0}


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
