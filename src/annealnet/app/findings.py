"""A result on show: its report in each language, drawn once and off the page's thread."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from annealnet.studies.reports.document import Figures, Report
from annealnet.studies.reports.publishing import Publishable, write_report
from annealnet.translation import current_language


@dataclass(eq=False)
class Findings:
    result: Publishable
    title: str | None = None
    remarks: Sequence[str] = ()
    notes: Sequence[str] = ()  # what the command would say beside the result
    reports: dict[str, Report] = field(default_factory=dict)
    images: dict[tuple[str, int], str] = field(default_factory=dict)  # by language and chart
    begun: set[str] = field(default_factory=set)

    def draw(self) -> None:
        """Fill in `reports` and `images` for the current language."""
        language, report = current_language(), self._report()
        for block in report.blocks:
            for chart in block.charts if isinstance(block, Figures) else ():
                image = base64.b64encode(chart.svg()).decode()
                self.images[language, id(chart)] = f"data:image/svg+xml;base64,{image}"
        self.reports[language] = report

    def write(self, path: Path) -> None:
        write_report(self.reports.get(current_language()) or self._report(), path)

    def _report(self) -> Report:
        return self.result.report(self.title, self.remarks)
