"""From a file to a figure, with the mouse."""

from xml.etree import ElementTree

import pytest

from tests.samples import blobs, write_csv


def read_a_prototype_and_export(user, path):
    study, card = user.workspace.study, user.window.inspector.exemplar_card
    positions = study.prototype_positions
    chosen = int(positions[:, 0].argmax())
    user.click_chart(positions[chosen])
    name = user.workspace.readout.names[chosen]
    assert card.isVisible() and card.naming.name.text() == name
    assert user.window.inspector.prototypes.chosen_row() == chosen

    nearest = study.model.exemplars(3)[chosen]
    assert (study.readout.winners[nearest] == chosen).all()
    assert (study.data.classes.codes[nearest] == study.readout.labels[chosen]).all()
    shown = [card.exemplars.name(row) for row in range(card.exemplars.row_count())]
    assert shown == [f"#{rank}  {study.data.names[i]}" for rank, i in enumerate(nearest, 1)]

    user.click_tool(user.window.commands.export)
    user.pick(user.window.export_dialog.extent, "With the selection")
    user.click(user.window.export_dialog.save)
    user.answer_file_dialog(path)
    texts = {element.text for element in ElementTree.parse(path).findall(".//{*}text")}
    assert {name, "#1", "Prototype"} <= texts
    assert str(path) in user.window.status.text.text()


def test_chromosomes_from_file_to_figure(user, reference, tmp_path):
    user.click_tool(user.window.commands.open)
    user.answer_file_dialog(reference / "data" / "suite" / "chromosomes.npz")
    assert user.window.data_panel.summary.text() == "4,400 objects, 22 classes"
    assert user.window.map_tab.offer.isVisible()
    user.train()
    read_a_prototype_and_export(user, tmp_path / "chromosomes.svg")


def test_digits_example_trains_at_once_and_shows_pictures(user, tmp_path):
    user.click(user.window.welcome.examples["digits"])
    user.settle()
    exemplars = user.window.inspector.exemplar_card.exemplars
    assert exemplars.isVisible()
    picture = exemplars.picture(0).toImage()
    greys = {picture.pixelColor(x, x).lightness() for x in range(picture.height())}
    assert min(greys) < 128 < max(greys)
    read_a_prototype_and_export(user, tmp_path / "digits.svg")


@pytest.mark.parametrize("order", [1, -1])
def test_matrix_and_labels_dropped_together_in_either_order(user, tmp_path, order):
    data = blobs()
    user.drop(*write_csv(data, tmp_path)[::order])
    assert user.workspace.data.labels == data.labels
    user.train()
    read_a_prototype_and_export(user, tmp_path / "blobs.svg")
