import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.data.kinds.sequences import ProfilePainter
from explorer.gui.importing.measure import MeasureDialog
from explorer.gui.importing.preview import ImportPreview
from tests.data.measures.test_dna import dna, mutated
from tests.gui.driver import LEFT, PLAIN
from tests.samples import blob_points, blobs, write_csv


def pick_starting(user, choice, start):
    titles = (choice.itemText(row) for row in range(choice.count()))
    title = next(title for title in titles if title.startswith(start))
    choice.setCurrentIndex(row := choice.findText(title))
    assert choice.isVisible()
    choice.activated.emit(row)
    user.settle()


def roles_shown(dialog):
    return dict(zip(dialog.table.grid.titles, dialog.table.grid.roles, strict=True))


def click_column(dialog, title, keys=PLAIN):
    dialog.table.reveal(title)
    header, at = dialog.table.view.horizontalHeader(), dialog.table.grid.titles.index(title)
    place = QPoint(header.sectionViewportPosition(at) + 20, 8)
    QTest.mouseClick(header.viewport(), LEFT, keys, place)


def give(user, dialog, title, role):
    user.settle()
    click_column(dialog, title)
    user.click(dialog.table.buttons[role])
    user.settle()


def confirm(user, dialog):
    user.click(dialog.confirm)
    user.settle()
    assert not user.problem


def accept_any_preview(user):
    if isinstance(dialog := QApplication.activeModalWidget(), ImportPreview):
        confirm(user, dialog)


def test_raw_chromosomes_with_their_costs_give_the_published_matrix(user, reference):
    raw = reference / "data" / "raw"
    user.drop(raw / "chromosomes.csv")
    accept_any_preview(user)
    user.click(user.window.data_panel.measure)
    dialog = user.dialog(MeasureDialog)
    dialog.editor.fields["indel"].setText("4,5")
    table = dialog.editor.fields["substitution"]
    table.setCurrentIndex(table.findText("From a file…"))
    table.activated.emit(table.currentIndex())
    user.answer_file_dialog(raw / "chromosome_costs.csv")
    confirm(user, dialog)
    with np.load(reference / "data" / "suite" / "chromosomes.npz") as published:
        assert np.array_equal(user.workspace.data.matrix(), published["D"])
    assert isinstance(user.workspace.painter, ProfilePainter)


def test_the_measure_follows_the_answer_on_an_alignment(user, tmp_path):
    rng = np.random.default_rng(0)
    first = dna(rng, 600)
    records = (f">s{at}\n{mutated(rng, first, 230)}\n" for at in range(6))
    (tmp_path / "genes.fasta").write_text("".join(records))
    user.drop(tmp_path / "genes.fasta")
    dialog = user.dialog(ImportPreview)
    pick_starting(user, dialog.answer, "An alignment")
    confirm(user, dialog)
    assert user.workspace.data.recipe.measure == "snps"


def test_a_measure_that_was_only_looked_at_keeps_the_models(user):
    user.window.opener.open_example("iris")
    user.settle()
    before = user.workspace.state
    user.click(user.window.data_panel.measure)
    confirm(user, user.dialog(MeasureDialog))
    assert user.workspace.state is before and before.models


def test_a_clean_matrix_opens_without_a_preview(user, tmp_path):
    user.drop(write_csv(blobs(), tmp_path)[0])
    assert QApplication.activeModalWidget() is None and len(user.workspace.data) == 90


def test_the_preview_asks_for_the_class_and_takes_replicates_and_a_measure(user, tmp_path):
    data, points = blobs(), blob_points()
    rows = zip(data.names, data.labels, data.metadata["site"], points.tolist(), strict=True)
    lines = [",".join([*texts, *map(repr, values)]) for *texts, values in rows]
    (tmp_path / "table.csv").write_text("\n".join(["id,body,place,x,y,z", *lines]))
    user.drop(tmp_path / "table.csv")
    preview = user.dialog(ImportPreview)
    assert preview.table.view.model().index(0, 0).data() == "s000"
    pick_starting(user, preview.answer, "body")
    give(user, preview, "place", "replicate")
    pick_starting(user, preview.editor.measure, "Manhattan")
    for box in preview.editor.steps.values():
        box.setChecked(False)
    confirm(user, preview)
    opened = user.workspace.data
    assert (opened.labels, opened.groups) == (data.labels, data.metadata["site"])
    assert np.allclose(opened.matrix(), np.abs(points[:, None] - points).sum(axis=2))
    assert not opened.recipe.automatic


def test_missing_pairs_wait_for_a_remedy_and_cancel_keeps_the_study(trained, tmp_path):
    (tmp_path / "gaps.csv").write_text(",a,b,c\na,0,1,NA\nb,1,0,2\nc,NA,2,0")
    study = trained.workspace.study
    trained.drop(tmp_path / "gaps.csv")
    trained.dialog(ImportPreview).reject()
    assert trained.workspace.study is study
    trained.drop(tmp_path / "gaps.csv")
    preview = trained.dialog(ImportPreview)
    assert not preview.confirm.isEnabled() and preview.question.isVisible()
    pick_starting(trained, preview.answer, preview.answer.itemText(1))
    pick_starting(trained, preview.reading.choices["missing"], "Fill in by the shortest path")
    confirm(trained, preview)
    trained.answer("Don’t save")
    assert trained.workspace.data.matrix()[0, 2] == 3


def test_a_changed_measure_is_one_undo_step_and_a_bad_setting_is_named(user):
    user.window.opener.open_example("pulses")
    user.settle()
    before, model = user.workspace.data, user.workspace.readout.model
    user.click(user.window.data_panel.measure)
    dialog = user.dialog(MeasureDialog)
    dialog.editor.fields["window"].setText("wide")
    user.click(dialog.confirm)
    assert "wide" in dialog.problem.text()
    dialog.editor.fields["window"].setText("2")
    confirm(user, dialog)
    narrowed = user.workspace.data.matrix()
    assert (narrowed >= before.matrix() - 1e-6).all() and (narrowed > before.matrix()).any()
    assert user.workspace.readout is None and user.workspace.scene.data is user.workspace.data
    user.click_tool(user.window.commands.undo)
    user.settle()
    assert user.workspace.data is before and user.workspace.scene.readout.model is model


def test_attached_objects_are_shown_and_change_nothing_else(trained, tmp_path):
    data, model = trained.workspace.data, trained.workspace.readout.model
    (tmp_path / "seqs.fasta").write_text("".join(f">{n}\nACGTAC\n" for n in data.names[::-1]))
    trained.window.commands.attach.trigger()
    trained.answer_file_dialog(tmp_path / "seqs.fasta")
    trained.click_row(trained.window.inspector.prototypes, 0)
    assert trained.window.inspector.exemplar_card.exemplars.picture(0) is not None
    assert trained.workspace.readout.model is model
    assert trained.workspace.data.dissimilarities is data.dissimilarities
