"""What the model relies on, as a table and in sentences."""

from dataclasses import replace

from explorer.charts.sheets.evaluation import protocol, share
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.core.wording import class_phrase, counted
from explorer.learning.evaluation.reliance_results import Reliance

TITLE = "What the model relies on"
MARGIN = (
    "An object’s margin says how clearly it gets its true class: 100 is beyond doubt, 0 is a tie, "
    "and below 0 it is classified wrongly."
)
_NAMED, _LISTED = 3, 20
# Of the largest effect. Among many parts of no effect, some have an interval above zero by chance.
_LEAST_NAMED = 0.1
# In standard deviations. A class that differs less is not said to have more or less of a part.
_LEAST_CONTRAST = 0.2


def _points(points: float) -> str:
    return f"{round(points, 2) + 0.0:.2f}".replace("-", "−")


def directions(result: Reliance, label: str | None) -> list[str]:
    """Say for each part which class has the most of it, or whether this class has more or less."""
    if label is None:
        highest = zip(result.contrast.argmax(axis=0), result.contrast.max(axis=0), strict=True)
        return [result.classes[code] * bool(gap >= _LEAST_CONTRAST) for code, gap in highest]
    gaps = result.contrast[result.row_of(label) - 1].tolist()
    return [("higher" if gap > 0 else "lower") * (abs(gap) >= _LEAST_CONTRAST) for gap in gaps]


def how_it_was_found(result: Reliance) -> str:
    """Explain the swaps, and the one thing that readers most often get wrong."""
    noun = result.noun
    return (
        f"Each {noun} of the held-out objects was swapped in turn for that of other objects. "
        f"{'On a curve, so was each stretch between two peaks. ' * (noun == 'peak')}"
        f"{MARGIN} A low rank does not show that a {noun} is unrelated to the classes, since "
        "others may tell the model the same, and a high one does not show a cause."
    )


def reliance_verdict(result: Reliance, label: str | None = None) -> str:
    """Name the leading parts whose effect is clear."""
    row = result.row_of(label)
    if not result.beats_chance:
        return (
            "On held-out objects the model does not clearly beat guessing, so this ranking says "
            "little."
        )
    subject = "The model" if label is None else f"To recognise {class_phrase(label)}, the model"
    objects = counted(int(result.sizes[row]), "held-out object") + " of this class" * bool(row)
    standing = f"It gets {share(result.accuracy[row])} of {objects} right"
    if not (clear := _clear(result, label)):
        return f"{subject} relies clearly on no single {result.noun}. {standing}."
    names, lost = [result.names[at] for at in clear], result.accuracy_lost[row, clear[0]]
    swapped = f"{share(result.accuracy[row] - lost)} with {names[0]} swapped"
    if abs(lost) < 0.0005:
        swapped = f"as many with {names[0]} swapped, but less clearly"
    return f"{subject} relies most on {', then '.join(names)}. {standing}, and {swapped}."


def ranking_sheet(result: Reliance, label: str | None = None) -> Sheet:
    """Tabulate the parts in their order for all objects, or for one class."""
    row, order, said = result.row_of(label), result.order(label), directions(result, label)
    columns = (
        Cells(result.noun.capitalize(), [result.names[at] for at in order]),
        Cells(
            "Margin lost",
            100 * result.margin_lost[row, order],
            _points,
            f"The points by which the mean margin falls after the swap. {MARGIN}",
        ),
        Cells(
            "± 95%",
            100 * result.uncertainty[row, order],
            _points,
            "Half the width of the lost margin’s 95% interval.",
        ),
        Cells(
            "Recall lost" if row else "Accuracy lost",
            100 * result.accuracy_lost[row, order],
            _points,
            "The points by which the share of right decisions falls after the swap.",
        ),
        Cells(
            "In this class" if row else "Highest in",
            [said[at] for at in order],
            explanation="By the classes’ means. Empty for categories, and for close means.",
        ),
    )
    return Sheet(TITLE, columns, f"{protocol(result.folds)} Losses are in points.")


def reliance_sheet(result: Reliance) -> Sheet:
    """Tabulate all parts, with the margin that each class loses."""
    ranked, order = ranking_sheet(result), result.order()
    by_class = (
        Cells(
            f"Margin lost: {label}", 100 * result.margin_lost[result.row_of(label), order], _points
        )
        for label in result.tested_classes
    )
    return Sheet(TITLE, (*ranked.columns, *by_class), f"{ranked.note} {how_it_was_found(result)}")


def leading_sheet(result: Reliance) -> Sheet:
    """Tabulate the parts that lead."""
    ranked, count = ranking_sheet(result), len(result.names)
    cut = f" The first {_LISTED} of {counted(count, result.noun)}." * (count > _LISTED)
    columns = tuple(replace(cells, values=cells.values[:_LISTED]) for cells in ranked.columns)
    return Sheet(TITLE, columns, ranked.note + cut)


def class_reliance_sheet(result: Reliance) -> Sheet:
    """Tabulate the leading parts of each class, as far as their effect is clear."""
    labels, leading = result.tested_classes, []
    for label in labels:
        said = directions(result, label)
        parts = (
            result.names[at] + f" ({said[at]})" * bool(said[at]) for at in _clear(result, label)
        )
        leading.append(", ".join(parts) or "nothing clear")
    return Sheet(
        "What each class is recognised by",
        (Cells("Class", labels), Cells("Relies most on", leading)),
        "Higher and lower compare the class’s mean with that of the other classes.",
    )


def _clear(result: Reliance, label: str | None) -> list[int]:
    """The leading parts whose interval lies above zero, unless the first dwarfs them."""
    lost, doubt = (each[result.row_of(label)] for each in (result.margin_lost, result.uncertainty))
    leading = result.order(label)[:_NAMED].tolist()
    return [at for at in leading if lost[at] > doubt[at] and lost[at] > _LEAST_NAMED * lost.max()]
