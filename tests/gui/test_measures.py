"""The window says which measure training found, and can keep a model to the study's own."""

from explorer.gui.importing.measure import MeasureDialog
from tests.gui.test_importing import accept_any_preview, confirm, pick_starting
from tests.study.test_measures import samples


def test_other_measures_are_weighed_until_the_user_says_otherwise(user, tmp_path):
    X, y = samples(60, 0)
    titles = ",".join(["id", "class", *(f"otu{at}" for at in range(X.shape[1]))])
    rows = (f"s{at},{y[at]},{','.join(map(str, X[at].astype(int)))}" for at in range(60))
    (tmp_path / "taxa.csv").write_text("\n".join([titles, *rows]))
    user.drop(tmp_path / "taxa.csv")
    accept_any_preview(user)
    fields, models = user.window.model_panel.settings.fields, user.window.model_list
    user.train()
    assert "tells these classes apart" in models.finding.text()
    assert not fields["own_measure"].isHidden()
    fields["own_measure"].setChecked(True)
    user.train()
    assert user.workspace.readout.model.alternatives is None
    fields["training"].setChecked(True)
    user.train()
    assert "As given" in models.details.toolTip() and "paper" in models.details.toolTip()
    fields["training"].setChecked(False)
    user.click(user.window.data_panel.measure)
    dialog = user.dialog(MeasureDialog)
    pick_starting(user, dialog.editor.measure, "Canberra")
    confirm(user, dialog)
    assert not user.workspace.data.recipe.automatic and fields["own_measure"].isHidden()
