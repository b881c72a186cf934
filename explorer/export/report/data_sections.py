"""The sections on the data: what they are, their health, doubtful labels, and the edits."""

from collections.abc import Mapping
from itertools import compress, groupby

import numpy as np

from explorer.charts.sheets.sheet import Cells, Sheet, whole
from explorer.charts.words.health import findings
from explorer.core.arrays import Indices
from explorer.core.progress import Progress
from explorer.core.wording import counted, figure
from explorer.data.copies import repeats_among
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.measures.edit import cost_table
from explorer.data.metadata import without_advice
from explorer.data.recipes.notes import describe
from explorer.export.report.blocks import (
    Block,
    Fact,
    Facts,
    Heading,
    Items,
    Section,
    Text,
    first_few,
)
from explorer.study.data_edits import changed_labels, class_sizes, excluded_objects
from explorer.study.state import Kind, dismissed_objects
from explorer.study.study import Study
from explorer.study.suggestions import Suggestion

_MOST_CLASSES, _MOST_NOTES, _MOST_SUSPECTS, _MOST_CORRECTIONS = 200, 40, 30, 100
_MOST_SYMBOLS = 20
_LONG_RUN, _MOST_STEPS = 4, 120


def data_section(study: Study) -> Section:
    data, edits = study.data, study.state.edits
    studied = int(data.active.sum())
    ready = "A ready matrix of " + (
        "similarities" if data.kind == "similarity" else "dissimilarities"
    )
    facts = [
        Fact("Objects", f"{studied:,}" + f" studied, of {len(data):,}" * (studied < len(data))),
        Fact("Content", kind_of(data.objects).title if data.objects and data.recipe else ready),
    ]
    if data.recipe:
        facts.append(Fact("Compared by", describe(data.recipe).removesuffix(".")))
    if edits.subset:
        facts.append(Fact("Subset", edits.subset.text))
    if data.replicate_codes is not None:
        groups = counted(len(np.unique(data.replicate_codes[data.active])), "group")
        facts.append(Fact("Replicates", f"{groups}, kept together in every split"))
    if repeated := repeats_among(data.copy_codes, data.active):
        copies = f"{counted(repeated, 'repeat')} of another object, kept with it in every split"
        facts.append(Fact("Exact copies", copies))
    if len(edits.check):
        facts.append(Fact("Check set", counted(len(edits.check), "object")))
    blocks: list[Block] = [Facts(facts)]
    if sizes := class_sizes(data):
        column = f", from “{edits.class_column}”" * bool(edits.class_column)
        texts = [f"{name} ({size:,})" for name, size in sizes.items()]
        texts = first_few(texts, _MOST_CLASSES)
        if accepted := sum(map(bool, compress(data.accepted or (), data.active))):
            texts.append(f"with an accepted suggestion ({accepted:,})")
        if unlabelled := studied - sum(sizes.values()) - accepted:
            texts.append(f"without a class ({unlabelled:,})")
        blocks += [Heading(f"Classes and their sizes{column}"), Items(texts, "chips")]
    if data.notes:
        blocks += [
            Heading("Notes from reading the data"),
            Items(first_few([*map(without_advice, data.notes)], _MOST_NOTES)),
        ]
    return Section("Data", blocks + _costs(data))


def _costs(data: Dataset) -> list[Block]:
    """Show the user's own table of costs, without which nobody could repeat the study."""
    given = data.recipe.settings.get("substitution") if data.recipe else None
    if not isinstance(given, Mapping) or callable(data.recipe and data.recipe.measure):
        return []
    table = cost_table(given)
    if len(table.symbols) > _MOST_SYMBOLS:
        return []
    symbols = list(map(str, table.symbols))
    columns = (Cells(symbol, table.costs[at], figure) for at, symbol in enumerate(symbols))
    return [Sheet("Substitution costs", (Cells("", symbols), *columns))]


def health_section(study: Study, progress: Progress) -> Section:
    found = findings(study.data, study.health(progress))
    return Section("Health", [Facts([Fact(f.title, f.figure, f.meaning) for f in found])])


def objects_in(suggestions: list[Suggestion]) -> int:
    """Count the objects that some suggestions are about."""
    return sum(len(each.objects) for each in suggestions)


def _checked(study: Study, kind: Kind) -> list[Block]:
    data = study.data
    names = [data.names[at] for at in dismissed_objects(study.state.dismissed, kind, data)]
    chips = Items(first_few(names, _MOST_CORRECTIONS), "chips")
    return [Heading("Checked and kept"), chips] if names else []


def isolated_section(study: Study, isolated: list[Suggestion]) -> Section | None:
    """Make the section on objects that are far from all others."""
    shown = isolated[:_MOST_SUSPECTS]
    columns = (Cells("Object", [s.title for s in shown]), Cells("Why", [s.reason for s in shown]))
    title = f"The first {len(shown)} of {len(isolated):,}" * (len(isolated) > len(shown))
    blocks = [*[Sheet(title, columns)] * bool(isolated), *_checked(study, "stray")]
    return Section("Odd objects", blocks) if blocks else None


def suspects_section(study: Study, suspects: list[Suggestion]) -> Section | None:
    """Make the section on doubtful labels. It needs two classes."""
    if len(class_sizes(study.data)) < 2:
        return None
    checked = _checked(study, "label")
    if not suspects:
        none = "No doubt is left open." if checked else "No label stood out as doubtful."
        return Section("Doubtful labels", [Text(none), *checked])
    shown = suspects[:_MOST_SUSPECTS]
    doubted = counted(objects_in(suspects), "object")
    lead = (
        f"For {doubted}, similar objects speak against the label. That is a reason to check it "
        "at the source, and no proof that it is wrong."
    )
    columns = (Cells("Object", [d.title for d in shown]), Cells("Why", [d.reason for d in shown]))
    title = (
        f"The {len(shown)} most doubtful" if len(suspects) > len(shown) else "Most doubtful first"
    )
    return Section("Doubtful labels", [Text(lead, "lead"), Sheet(title, columns), *checked])


def edits_section(study: Study) -> Section:
    """Make the section that lists the study's steps, up to the current one."""
    steps = [entry.text for entry in study.history.entries[: study.history.place + 1]]
    places, texts = zip(*summarised(steps), strict=True)
    blocks: list[Block] = [Sheet("", (Cells("Step", places), Cells("What was done", texts)))]
    return Section("Edits", blocks + _corrections(study))


def summarised(steps: list[str]) -> list[tuple[str, str]]:
    """Number the steps. A long run of one kind takes one row, as does a long history's middle."""
    rows: list[tuple[int, int, str]] = []
    for _, group in groupby(enumerate(steps, 1), lambda step: step[1].partition(" ")[0]):
        run = list(group)
        if len(run) <= _LONG_RUN:
            rows += [(at, at, text) for at, text in run]
            continue
        kinds = list(dict.fromkeys(text for _, text in run))
        text = f"{'; '.join(kinds[:3])}{'; …' * (len(kinds) > 3)} ({len(run):,} steps)"
        rows.append((run[0][0], run[-1][0], text))
    if len(rows) > _MOST_STEPS:
        half = _MOST_STEPS // 2
        first, last = rows[half][0], rows[-half - 1][1]
        text = f"{counted(last - first + 1, 'further step')}, which the saved study lists"
        rows[half:-half] = [(first, last, text)]
    return [(f"{a:,}" if a == b else f"{a:,}–{b:,}", text) for a, b, text in rows]


def _corrections(study: Study) -> list[Block]:
    data, blocks = study.data, list[Block]()
    if len(changed := changed_labels(data)):
        blocks.append(_relabelled(data, changed))
    if len(excluded := excluded_objects(data)):
        names = first_few([data.names[at] for at in excluded.tolist()], _MOST_CORRECTIONS)
        blocks += [Heading("Excluded objects"), Items(names, "chips")]
    if overrides := study.state.edits.overrides:
        pairs = [f"{data.names[a]} and {data.names[b]}: {figure(to)}" for a, b, to in overrides]
        blocks += [
            Heading("Dissimilarities set by hand"),
            Items(first_few(pairs, _MOST_CORRECTIONS)),
        ]
    return blocks


def _relabelled(data: Dataset, changed: Indices) -> Sheet:
    assert data.original
    before, now = (each.labels or [""] * len(data) for each in (data.original, data))
    moves: dict[tuple[str, str], list[str]] = {}
    for at in changed.tolist():
        moves.setdefault((before[at], now[at]), []).append(data.names[at])
    rows = sorted(moves.items(), key=lambda move: -len(move[1]))[:_MOST_CORRECTIONS]
    columns = (
        Cells("From", [old or "no class" for (old, _), _ in rows]),
        Cells("To", [new or "no class" for (_, new), _ in rows]),
        Cells("Objects", [len(names) for _, names in rows], whole),
        Cells("Names", [", ".join(first_few(names, 20)) for _, names in rows]),
    )
    rest = len(moves) - len(rows)
    return Sheet("Relabelled objects", columns, f"And {rest:,} more changes." * bool(rest))
