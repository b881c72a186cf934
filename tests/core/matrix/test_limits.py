from pathlib import Path

from explorer.core.matrix import limits

ROOT = Path(__file__).parents[3]


def texts(folder, pattern):
    return [path.read_text("utf-8") for path in (ROOT / folder).rglob(pattern)]


def test_the_manual_shows_the_table_of_limits():
    assert any(limits.table() in page for page in texts("docs", "*.md")), limits.table()


def test_every_limit_in_the_table_governs_some_code():
    code = "".join(texts("explorer", "*.py"))
    names = [name for name, value in vars(limits).items() if isinstance(value, limits.Limit)]
    assert len(names) == len(limits.LIMITS)
    assert [name for name in names if f"limits.{name}" not in code] == []
