"""What the report of an evaluation or a comparison holds, in order: what matters most comes first."""

from collections.abc import Iterator, Sequence
from functools import partial

from annealnet.studies.explaining.effects import banded
from annealnet.studies.reports import summaries
from annealnet.studies.reports.document import (
    Block,
    Bullets,
    Charts,
    Figures,
    Heading,
    Paragraph,
    Report,
    named,
)
from annealnet.studies.reports.names import in_prose
from annealnet.studies.reports.paragraph import methods_paragraph
from annealnet.studies.reports.series import step_table
from annealnet.studies.reports.settings import settings_table, sizes_table
from annealnet.studies.reports.sheets import study_sheets
from annealnet.studies.scoring.results import ScoredMethods, ScoredModel
from annealnet.studies.scoring.steps import has_steps
from annealnet.translation import tr, translated
from annealnet.wording import joined, prose

# A page shows these; the folder of figures has all.
SHOWN_TARGETS = 3
SHOWN_CURVES = 9


def study_report(
    result: ScoredModel | ScoredMethods,
    verdict: str,
    charts: Charts,
    title: str | None,
    notes: Sequence[str],
) -> Report:
    blocks = [
        Paragraph(verdict, "verdict"),
        *_forecasts(result, charts),
        *(_comparison(result, charts) if isinstance(result, ScoredMethods) else _evaluation(result, charts)),
        *_inputs(charts),
        *_training(result, charts),
        *_methods(result, notes),
    ]
    title = title or tr("Predicting {targets}", targets=joined(result.data.targets))
    return Report(title, _subtitle(result), blocks, partial(study_sheets, result, charts))


def _subtitle(result: ScoredModel | ScoredMethods) -> str:
    data = result.data
    facts = [
        tr("Classification") if data.classifies else tr("Regression"),
        tr("{count:,} row", "{count:,} rows", count=len(data)),
        tr("{count:,} input", "{count:,} inputs", count=data.X.shape[1]),
        translated(result.splits.description),
    ]
    return " · ".join(facts)


def _forecasts(result: ScoredModel | ScoredMethods, charts: Charts) -> Iterator[Block]:
    if figures := named(charts, "forecast", "steps"):
        yield Heading(tr("Forecasts"))
        yield Figures(figures)
    if has_steps(result):
        yield step_table(result)


def _evaluation(evaluation: ScoredModel, charts: Charts) -> Iterator[Block]:
    yield Heading(tr("Scores"))
    yield summaries.score_table(evaluation, training=True)
    yield Heading(tr("Predictions"))
    if evaluation.data.classifies:
        yield Figures(named(charts, "confusion", "roc", "precision-recall", "calibration", "by-row"))
        yield summaries.class_table(evaluation.trial)
        return
    for at, own in enumerate(_by_target(evaluation, charts)):
        more = ("by-row", "residuals", "histogram", "errors") if at < SHOWN_TARGETS else ("residuals",)
        figures = named(own, "parity", *more)
        yield Figures(sorted(figures, key=lambda chart: chart.is_wide))


def _comparison(comparison: ScoredMethods, charts: Charts) -> Iterator[Block]:
    yield Heading(tr("Methods compared"))
    yield summaries.method_table(comparison)
    yield Figures([charts["scores"]])
    yield summaries.paired_table(comparison)
    yield summaries.score_table(comparison, training=True)

    yield Heading(tr("Predictions"))
    if comparison.splits.repeats > 1:
        yield Paragraph(
            tr("The figures show the first repeat, and the tables the mean of all repeats."), "note"
        )
    if comparison.data.classifies:
        yield Figures(named(charts, "methods-", "overlay"))
    for own in _by_target(comparison, charts)[:SHOWN_TARGETS]:
        yield Figures(named(own, "overlay"))
        panels = named(own, "parity")
        yield Figures(panels, panels[0].title, panels[0].caption)
        yield Figures(named(own, "taylor", "histogram", "errors"))

    best = in_prose(comparison.best)
    yield Heading(tr("The best network: {method}", method=best))
    note = tr(
        "This section and the next describe {method}, on the first repeat. It was picked for its best "
        "mean score, which therefore flatters it slightly.",
        method=best,
    )
    yield Paragraph(note, "note")
    if comparison.data.classifies:
        yield Figures(named(charts, "confusion", *["roc"] * (len(comparison.data.classes) > 2)))
        yield summaries.class_table(comparison.trials[comparison.best])
    targets = _by_target(comparison, charts)
    yield Figures([chart for own in targets[:SHOWN_TARGETS] for chart in named(own, "residuals")])
    yield Figures([chart for own in targets[SHOWN_TARGETS:] for chart in named(own, "scatter", "residuals")])


def _by_target(result: ScoredModel | ScoredMethods, charts: Charts) -> list[Charts]:
    """The charts of each target that is a number."""
    targets = [] if result.data.classifies else result.data.targets
    return [{name: own for name, own in charts.items() if own.target == target} for target in targets]


def _inputs(charts: Charts) -> Iterator[Block]:
    yield Heading(tr("What the inputs do"))
    notes = [tr("These describe the model. They do not show that an input causes the target.")]
    if "garson" not in charts:
        notes.append(
            tr("Garson's weights are left out: they apply only to a plain network with one hidden layer.")
        )
    yield Paragraph(prose(notes), "note")
    yield Figures(named(charts, "importance", "shap-bar", "miv", "garson", "shap-beeswarm"))
    if panels := named(charts, "shap-dependence"):
        yield Figures(panels, tr("SHAP dependence"), panels[0].caption)
    if curves := named(charts, "response"):
        caption = tr(
            "The mean prediction when one input is set to each value and the others stay as they are, "
            "for the most important inputs in order."
        )
        if any(list(own.numbers) == banded(own.numbers.columns[0]) for own in curves):
            caption = prose([caption, tr("The band holds 90% of the model's plausible curves.")])
        yield Figures(curves[:SHOWN_CURVES], tr("Response curves"), caption)
    yield Figures(named(charts, "contour-", "surface-"))


def _training(result: ScoredModel | ScoredMethods, charts: Charts) -> Iterator[Block]:
    yield Heading(tr("Training and settings"))
    convergence = "convergence-" if isinstance(result, ScoredMethods) else "convergence"
    yield Figures(named(charts, convergence, "fitness", "hidden-sizes"))
    if not result.sizes_tried.empty:
        yield sizes_table(result.sizes_tried)
    if not result.settings.empty:
        yield settings_table(result.settings)


def _methods(result: ScoredModel | ScoredMethods, notes: Sequence[str]) -> Iterator[Block]:
    yield Heading(tr("Methods paragraph"))
    yield Paragraph(methods_paragraph(result), "methods")
    if notes:
        yield Heading(tr("How the table was read"), level=2)
        yield Bullets(notes)
