"""The outputs that `fit` and `compare` share: the report, the figures and the facts for `--json`."""

import os
from collections.abc import Sequence
from typing import Any

from annealnet.files import StrPath, check_kind, check_outputs, paths_among
from annealnet.options import Choices, ReportOptions
from annealnet.studies.reports.figures import check_figure_folder
from annealnet.studies.reports.publishing import Publishable, check_report_name, write_report
from annealnet.tables import Table
from annealnet.tables.formats import Source
from annealnet.translation import Message
from annealnet.workflow.notes import Notes


def check_destinations(
    sources: list[Source | None], options: ReportOptions, model: StrPath | None = None
) -> None:
    """Refuse, before any work is done, outputs that cannot be written or would destroy something."""
    targets_from = options.targets_from if isinstance(options, Choices) else None
    check_outputs([*options.reports, model], paths_among([*sources, targets_from]))
    check_kind(model, "a model")
    for path in options.reports:
        check_report_name(path)
    if options.figures:
        check_figure_folder(options.figures)


def publish(result: Publishable, table: Table, options: ReportOptions, notes: Notes) -> None:
    """Write what `options` ask for about a study of `table`."""
    write_outputs(result, options, *report_headings(table), notes)


def report_headings(table: Table) -> tuple[str, list[str]]:
    """The title of a report on this table, and the remarks that close it."""
    file = Message.composed(os.path.basename, table.source)
    title = Message("{table}: {targets}", table=file, targets=", ".join(table.targets))
    left_out = [
        Message("The column {name} was left out: {reason}.", name=name, reason=reason)
        for name, reason in table.left_out.items()
    ]
    return title, [*left_out, *table.notes, table.structure.reason]


def write_outputs(
    result: Publishable, options: ReportOptions, title: str | None, remarks: Sequence[str], notes: Notes
) -> None:
    """Write the reports and the figures. `remarks` close the report, and `notes` are told what was done."""
    if options.reports:
        report = result.report(title, remarks, language=options.language)
        for path in options.reports:
            write_report(report, path)
            notes.add(f"Wrote the report to {path}")
    if options.figures:
        result.save_figures(options.figures, options.figure_formats, language=options.language)
        notes.add(f"Wrote {len(result.charts)} figures to {options.figures}")


def table_facts(table: Table) -> dict[str, Any]:
    structure = table.structure
    return {
        "task": table.task,
        "rows": len(table),
        "features": list(table.X.columns),
        "targets": table.targets,
        "classes": table.classes.tolist() if table.classifies else None,
        "left_out": table.left_out,
        "split": {"kind": structure.kind, "column": structure.column, "reason": structure.reason},
    }
