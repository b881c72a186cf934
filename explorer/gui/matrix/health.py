"""The health card."""

from PySide6.QtWidgets import QWidget

from explorer.charts.words.health import Finding
from explorer.gui.widgets import STRETCH, column, heading, label, tip

_MOST_FINDINGS = 5


class HealthCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows = [
            (label(wrap=True), label(role="title", wrap=True), label(role="quiet", wrap=True))
            for _ in range(_MOST_FINDINGS)
        ]
        blocks = (column(*parts, spacing=0) for parts in self.rows)
        self.setLayout(column(heading("Health"), *blocks, STRETCH, margin=10, spacing=10))

    def show_findings(self, findings: list[Finding]) -> None:
        blank = [Finding("", "", "", "")] * (_MOST_FINDINGS - len(findings))
        for parts, finding in zip(self.rows, findings + blank, strict=True):
            texts = (finding.title, finding.figure, finding.meaning)
            for part, text in zip(parts, texts, strict=True):
                part.setText(text)
                part.setToolTip(tip(finding.method))
                part.setVisible(bool(text))
