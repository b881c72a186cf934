import pytest

from explorer.gui.dialogs import ChoiceDialog
from explorer.gui.start_page import StartPage
from tests.samples import blobs, write_csv


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,-3\nc,2,-3,0", "negative"),
        (",a,b,c\na,0,1,2\na,1,0,3\nc,2,3,0", "twice"),
        ("", "empty"),
    ],
)
def test_bad_file_gets_a_sentence_and_the_study_stays(trained, tmp_path, text, named):
    before = trained.workspace.study, trained.workspace.readout
    (tmp_path / "bad.csv").write_text(text)
    trained.drop(tmp_path / "bad.csv")
    assert named in trained.problem.lower()
    assert (trained.workspace.study, trained.workspace.readout) == before


def test_one_class_is_refused_with_the_way_out(user):
    user.show(blobs(labels=("same",) * 90))
    panel = user.window.model_panel
    assert panel.tasks["clusters"].isChecked()
    user.click(panel.tasks["classify"])
    user.train()
    assert "typical cases" in user.problem
    assert panel.train.isEnabled() and user.workspace.readout is None


def test_labels_added_later_with_a_choice_of_column_can_be_undone(user, tmp_path):
    data = blobs()
    matrix, labels = write_csv(data, tmp_path)
    columns = zip(data.names, data.metadata["site"], data.labels, strict=True)
    labels.write_text("\n".join(["id,site,body", *map(",".join, columns)]))
    user.drop(matrix)
    user.click(user.window.data_panel.add_labels)
    user.answer_file_dialog(labels)
    dialog = user.dialog(ChoiceDialog)
    rows = [dialog.choices.item(row).text() for row in range(dialog.choices.count())]
    dialog.choices.setCurrentRow(next(i for i, text in enumerate(rows) if text.startswith("body")))
    user.click(dialog.confirm)
    user.settle()
    assert user.workspace.data.labels == data.labels
    user.click_tool(user.window.commands.undo)
    assert user.workspace.data.labels is None


def test_a_sample_sheet_can_be_added_without_classes(user, tmp_path):
    data = blobs()
    matrix, labels = write_csv(data, tmp_path)
    columns = zip(data.names, data.metadata["site"], data.labels, strict=True)
    labels.write_text("\n".join(["id,site,body", *map(",".join, columns)]))
    user.drop(matrix)
    user.click(user.window.data_panel.add_labels)
    user.answer_file_dialog(labels)
    user.click(user.dialog(ChoiceDialog).confirm)
    user.settle()
    assert user.workspace.data.labels is None
    assert user.workspace.data.metadata["body"] == data.labels


def test_a_recent_file_reopens_with_its_labels(user, qtbot, preferences, tmp_path):
    user.drop(*write_csv(blobs(), tmp_path))
    first = user.workspace.data
    next_start = StartPage(user.window.opener, preferences)
    qtbot.addWidget(next_start)
    next_start.show()
    user.click(next_start.recent[0])
    user.settle()
    assert user.workspace.data is not first and user.workspace.data.labels == first.labels
