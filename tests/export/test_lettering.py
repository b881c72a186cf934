import pytest
from matplotlib.textpath import text_to_path

from explorer.export.lettering import Face


@pytest.mark.parametrize("face", [Face(8), Face(8, bold=True), Face(8, mono=True)])
@pytest.mark.parametrize(
    "text",
    ["AVATAR, To.", "Clostridioides difficile", "fluffy fish", "Müller … Łódź 12", "المكورات"],
)
def test_a_width_is_that_of_the_whole_line_as_matplotlib_shapes_it(face, text):
    whole, bars = (
        text_to_path.get_text_width_height_descent(line, face.font(text), False)[0]
        for line in (f"|{text}|", "||")
    )
    assert face.width(text) == pytest.approx(whole - bars, abs=0.02)
