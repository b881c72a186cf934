"""What leaves the computer in a model file or in a shared copy of a study."""

from explorer.charts.words.scores import few_taught
from explorer.core.wording import counted, listed
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import SORTED, WORDS, is_table
from explorer.data.pretrained import has_extra, how_to_add
from explorer.data.recipe import Recipe
from explorer.data.recipes.notes import describe
from explorer.study.data_edits import edited
from explorer.study.handing_over import SmallerModel
from explorer.study.model_file import ModelFile, has_thumbnails
from explorer.study.shared_copy import SharedCopy

_OTHERS = {
    SORTED: "Each column’s values of all objects in the study, also excluded ones, sorted, so that "
    "they are linked neither to an object nor to each other.",
    WORDS: "How many of all the texts have each word. The words are stored as checksums, from "
    "which one can tell whether a guessed word occurs.",
}
_MOST_COLUMNS = 40


def model_lines(file: ModelFile) -> list[str]:
    """List what a model file holds, and last what it does not."""
    data, model, count = file.data, file.model, len(file.data)
    whose = f"{count:,} of the study’s {counted(file.n_studied, 'object')}"
    names = "numbers in place of their names" if file.numbered else "their names"
    lines = [f"Of {whose}: {names}{' and their classes' * bool(data.labels)}."]
    if file.needs_all:
        lines.append("That is every object that the model was trained on: it needs them all.")
    lines.append(_contents(data))
    pairs = counted(file.n_pairs, "pair")
    lines.append(f"The dissimilarities of {pairs} of them, to check new tables.")
    if data.recipe:
        weighed = model.alternatives.recipes.values() if model.alternatives else ()
        lines += ["The measure and its preparation.", *_learnt([data.recipe, *weighed])]
    noted = sum(bool(prototype.note) for prototype in model.prototypes)
    notes = f" and {counted(noted, 'note')} of yours" * bool(noted)
    return [
        *lines,
        f"{counted(len(model.prototypes), file.readout.noun)}, with names{notes}.",
        "The calibration of the confidence and the flags.",
        "Not in the file: other objects, other columns, the history, new cases, paths and code.",
    ]


def _contents(data: Dataset) -> str:
    objects = data.objects
    if objects is None:
        return "Not the objects themselves: new cases must come as dissimilarities to them."
    if has_thumbnails(objects):
        side = max(max(item.shape[:2]) for item in objects.items)
        return f"Their embeddings, and thumbnails of up to {side} pixels."
    if is_table(objects):
        named = ", with the names of all categories" * bool(objects.levels)
        return f"Their values in the {counted(len(objects.items[0]), 'compared column')}{named}."
    return f"Those {kind_of(objects).title.lower()} themselves, in full."


def _learnt(recipes: list[Recipe]) -> list[str]:
    keys = {key.rpartition(": ")[2] for recipe in recipes for key in recipe.learnt or ()}
    summary = "What the measure learnt from all objects, also excluded ones: "
    summary += "summaries such as means, ranges and quantiles."
    return [*[summary] * bool(keys), *(line for key, line in _OTHERS.items() if key in keys)]


def offer_sentence(offer: SmallerModel) -> str:
    """Say what a model of deciding cases would spare, and what it would cost."""
    said = f"A model of deciding cases needs {offer.n_needed:,} objects instead of {offer.n_now:,}."
    if offer.accuracy and offer.accuracy_now:
        said += (
            f" Its cross-validated accuracy is {offer.accuracy.mean:.1%}, against "
            f"{offer.accuracy_now.mean:.1%} for this model’s settings."
        )
        state = offer.draft.before
        labelled = int(edited(state.base, state.edits).classes.sizes.sum())
        said = f"{said} {few_taught(state.edits, labelled)}".rstrip()
    return f"{said} It has none of your names and notes{', nor your edits' * offer.by_hand}."


def copy_lines(copy: SharedCopy) -> list[str]:
    """List what a shared copy holds, and then what was left out."""
    state, data = copy.state, copy.state.base
    held = f"the {kind_of(data.objects).title.lower()} themselves, " if data.objects else ""
    classes = "classes and " * bool(edited(data, state.edits).classes.names)
    lines = [f"{counted(len(data), 'object')}: their names, {held}their {classes}dissimilarities."]
    if data.metadata:
        titles = listed(list(data.metadata), _MOST_COLUMNS)
        lines.append(f"{counted(len(data.metadata), 'column')}: {titles}.")
    if state.models:
        lines.append(f"{counted(len(state.models), 'model')}, with your names and notes.")
    weighed = (m.model.alternatives for m in state.models if m.model.alternatives)
    recipes = [recipe for each in weighed for recipe in each.recipes.values()]
    lines += _learnt([data.recipe, *recipes] if data.recipe else [])
    gone = [f"the history of {counted(copy.n_steps, 'step')}", "new cases"]
    gone += [counted(copy.n_excluded, "excluded object")] * bool(copy.n_excluded)
    gone += [f"{counted(copy.n_results, 'evaluation')} of other data"] * bool(copy.n_results)
    lines.append(f"Left out: {', '.join(gone)}.")
    if copy.columns:
        lines.append(f"Columns left out: {listed(copy.columns, _MOST_COLUMNS)}.")
    if copy.lost_models:
        lines.append(f"Left out with the column of their classes: {listed(copy.lost_models)}.")
    if copy.refitted:
        lines.append(
            f"Fitted anew without the excluded objects, so that some verdicts may differ: "
            f"{listed(copy.refitted)}. Clusters among them have lost any edits by hand."
        )
    return lines


def invitation(file: ModelFile) -> str:
    """Say in which form a model file takes new cases."""
    if (objects := file.data.objects) is None:
        return (
            "A table of their dissimilarities to the known objects, which are matched by name. "
            "File > List the needed objects names those."
        )
    return f"{kind_of(objects).title} in the form of the known ones: a file, several, or a folder."


def missing_for(file: ModelFile) -> str:
    """Say what this installation lacks to measure new cases; empty if nothing."""
    if file.data.objects and file.data.objects.embeddings and not has_extra():
        return f"New cases are compared by a pretrained model, which cannot run yet. {how_to_add()}"
    return ""


def knowledge(file: ModelFile) -> dict[str, str]:
    """Tell its receiver what a model is and knows, under some headings."""
    model, recipe = file.model, file.data.recipe
    known = [str(name) for name in model.classes] or list(file.readout.names)
    told = {
        "What it can tell apart": f"{listed(known, _MOST_COLUMNS)}. A case of any other kind may "
        "be taken for one of these.",
        "The model": f"{file.summary} It compares a new case with "
        f"{counted(len(file.data), 'known object')}. The file does not say how accurate it is: "
        "ask its author, or try cases whose class you know.",
        "The measure": describe(recipe) if recipe else "",
        "Its author’s notes": "\n".join(f"{p.name}: {p.note}" for p in model.prototypes if p.note),
    }
    return {title: text for title, text in told.items() if text}
