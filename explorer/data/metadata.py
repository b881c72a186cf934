"""Which columns of a table hold the classes and the replicate groups."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.categories import natural_order
from explorer.data.choices import ChoiceNeeded
from explorer.data.column_types import is_unknown, numbers_in
from explorer.data.names import folded_words
from explorer.data.notes import Fact, Note, coming_from, fact_of
from explorer.data.ranges import is_measurement
from explorer.data.tables.titles import says

Columns = Mapping[str, tuple[str, ...]]


@dataclass(frozen=True)
class ColumnChoice:
    """The columns of classes and of groups, "" for none, and how they were arrived at."""

    label: str = ""
    group: str = ""
    notes: tuple[str, ...] = ()
    guessed: bool = False
    question: InputError | None = None
    """Why there is no choice yet. A table of labels may still bring a column that is lacking."""


def chosen_columns(
    columns: Columns, offered: Collection[str], label_column: str | None, group_column: str | None
) -> ColumnChoice:
    """What the user left open (None) is chosen among the `offered` columns."""
    group, no_group = _looked_up(columns, "group_column", group_column)
    label, question = _looked_up(columns, "label_column", label_column)
    others = {title: columns[title] for title in offered if title != group}
    if label is None:
        try:
            label = _only_candidate(others)
        except ChoiceNeeded as several:
            label, question = "", several
    if no_group or question:
        return ColumnChoice(label, group or "", guessed=True, question=no_group or question)
    notes, guessed = [], label_column is None and len(others) > 1 and not says(label, "class")
    if guessed and label:
        notes.append(f"Only the column {quoted(label)} can hold classes, and was used.")
    elif label_column is None and others and not label:
        notes.append("No column sorts the objects into classes.")
    if group is None:
        group, note = _replicates(likely_replicates(columns, label), columns.get(label))
        notes += [note] if note else []
        guessed |= bool(note)
    return ColumnChoice(label, group, tuple(notes), guessed)


def _looked_up(
    columns: Columns, option: str, wanted: str | None
) -> tuple[str | None, InputError | None]:
    try:
        return title_among(columns, option, wanted), None
    except InputError as refusal:
        return "", refusal


def _repeats(cells: Sequence[str]) -> bool:
    counts = Counter(cells)
    given = [count for cell, count in counts.items() if not is_unknown(cell)]
    return 1 < len(given) < sum(given)


def _replicates(columns: Columns, classes: Sequence[str] | None) -> tuple[str, str]:
    """The coarsest column that marks replicates, and a note about it."""
    labels = one_spelling(classes or ())
    for title in sorted(columns, key=lambda title: len(set(columns[title]))):
        groups = one_spelling(columns[title], fold_case=False)
        pairs = {pair for pair in zip(groups, labels, strict=False) if all(pair)}
        classes_in = Counter(group for group, _ in pairs)
        mixed = sorted((group for group, n in classes_in.items() if n > 1), key=natural_order)
        if labels and len(pairs) == len({label for _, label in pairs}):
            continue  # No class would be left to learn from when its one group is held out.
        if says(title, "run") and 2 * len(mixed) >= len(classes_in):
            continue  # Replicates 1, 2 and 3 of every specimen have nothing in common.
        count = counted(len(set(groups) - {""}), "group")
        note = (
            f"The column {quoted(title)} marks {count} of replicates"
            f"{', each within one class' * bool(pairs and not mixed)}. A group is never split "
            "between training and testing, which would inflate every score."
        )
        if mixed:
            note += f" The class varies within {counted(len(mixed), 'group')}: {listed(mixed, 5)}."
        return title, Note(note, Fact("replicates", name=title))
    if not columns:
        return "", ""
    return "", replicates_hint(next(iter(columns)))


def likely_replicates(columns: Columns, but: str | None = None) -> dict[str, tuple[str, ...]]:
    """The columns whose titles speak of replicates or subjects, and whose values repeat."""
    titles = [title for title in columns if title != but and says(title, "replicate")]
    return {t: columns[t] for t in titles if _repeats(columns[t]) and not _is_scale(columns[t])}


def _is_scale(cells: Sequence[str]) -> bool:
    """Fractions of 1 name no specimens, as 3.1 and 3.2 may."""
    return any(0 < value < 1 for value in numbers_in(cells).values())


def replicates_hint(title: str, advising: bool = True, testing: bool = False) -> str:
    """`testing` is for a test of groups, which has p-values and no scores."""
    harm = "p-values may be too small" if testing else "scores will be too high"
    advice = "give it the role replicate (the group column), or " * advising
    note = f"The column {quoted(title)} may mark replicates. If so, {advice}{harm}."
    return Note(note, Fact("unused replicates", name=title))


def without_advice(note: str) -> str:
    """A note for a reader who does not have the window."""
    if (fact := fact_of(note)).topic != "unused replicates":
        return note
    return coming_from(fact.origin, [replicates_hint(fact.name, advising=False)])[0]


def candidates(columns: Columns) -> dict[str, str]:
    """Each column that could hold classes or groups, with its classes in a few words."""
    described = {}
    for title, cells in columns.items():
        if is_measurement(title, cells):
            count = sum(not is_unknown(cell) for cell in set(cells))
            described[title] = f"{counted(count, 'value')}: a measurement"
        elif _repeats(cells):
            described[title] = _description(cells)
    return described


def title_among(columns: Columns, option: str, wanted: str | None) -> str | None:
    """The column that the user means, in whatever case its title was typed."""
    if not wanted or wanted in columns:
        return wanted
    alike = [title for title in columns if title.casefold() == str(wanted).strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    cause = f"There is no column {quoted(str(wanted))}."
    if not columns:
        raise InputError(f"{cause} Open the file with a table of labels that has it.")
    noun, plural = ("class", "classes") if option == "label_column" else ("group", "groups")
    choices = {title: _description(cells, noun) for title, cells in columns.items()}
    raise ChoiceNeeded(option, f"{cause} Which column holds the {plural}?", choices)


def one_spelling(
    cells: Sequence[str], fold_case: bool = True, literal: Collection[str] = ()
) -> tuple[str, ...]:
    """Spellings that differ only in case or spaces all become the most frequent of them.

    Unknown values become empty, except those that are to be taken as `literal`.
    """
    usual: dict[str, str] = {}
    spelling = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        key = folded_words(cell) if fold_case else cell
        unknown = is_unknown(cell) and cell not in literal
        spelling[cell] = "" if unknown else usual.setdefault(key, cell)
    return tuple(map(spelling.__getitem__, cells))


def _description(cells: Sequence[str], noun: str = "class") -> str:
    names = sorted(set(one_spelling(cells)) - {""}, key=natural_order)
    shown = ", ".join(name[:30] for name in names[:4]) + ", ..." * (len(names) > 4)
    return f"{counted(len(names), noun)}: {shown}" if names else "empty"


def can_be_classes(cells: Sequence[str]) -> bool:
    """Not a constant, a second name or a measurement."""
    if len(set(cells)) == len(cells) > 1000:
        return False
    labels = [label for label in one_spelling(cells) if label]
    names = set(labels)
    if len(names) > max(2, len(labels) / 2) and len(numbers_in(names)) == len(names):
        return False
    return 1 < len(names) < len(labels)


def offers_classes(columns: Columns, group_column: str | None) -> bool:
    """Whether a table has a column for the classes, and not only one of replicates."""
    return any(
        can_be_classes(cells) or says(title, "class")
        for title, cells in columns.items()
        if not says(title, "replicate") and title.casefold() != (group_column or "").casefold()
    )


def _only_candidate(columns: Columns) -> str:
    fit = [title for title, cells in columns.items() if can_be_classes(cells)]
    fit = [title for title in fit if not says(title, "replicate", "remark")] or fit
    if len(fit) > 1:
        choices = {title: _description(columns[title]) for title in fit}
        raise ChoiceNeeded("label_column", "Which column holds the classes?", choices)
    if not fit and len(columns) == 1:
        # A lone column of words is meant as the class, however it falls.
        fit = [
            title
            for title, cells in columns.items()
            if len(set(cells)) <= 3 or len(numbers_in(cells)) < len(set(cells))
        ]
    return fit[0] if fit else ""
