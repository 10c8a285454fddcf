"""From a training set and settings to trained networks: choose designs, search if asked, train and blend."""

from dataclasses import replace
from time import perf_counter
from typing import NamedTuple

import numpy as np

from annealnet.data.folds import Fold
from annealnet.data.schema import Schema
from annealnet.data.structure import Structure
from annealnet.models.training.designs import (
    DRAWS_ALONE,
    Design,
    auto_designs,
    classic_design,
    fold_count,
    sampled_design,
    suits_sampling,
)
from annealnet.models.training.held_out import HeldOut
from annealnet.models.training.outcomes import Trained
from annealnet.models.training.settings import Settings
from annealnet.models.training.trainer import Trainer
from annealnet.models.training.training_set import Rows, TrainingSet
from annealnet.models.training.tuning import search_design, search_hidden, search_scaling
from annealnet.network.layout import SQUARED
from annealnet.network.methods import with_solver
from annealnet.network.stages import Backprop, Sampling
from annealnet.translation import Message

SEARCH_FOLDS = 3
FIRST_DESIGNS_WORK = 0.05  # of a thorough fit; the search for better designs takes the rest


class Fit(NamedTuple):
    """Designs that were trained, each with its share of the answer."""

    trained: list[Trained]
    shares: np.ndarray
    held: HeldOut

    @property
    def sampled(self) -> Trained | None:
        return next((trained for trained in self.trained if trained.draws), None)

    @property
    def outputs(self) -> np.ndarray:
        """The blend's outputs on the held-out rows."""
        return np.average([trained.outputs for trained in self.trained], axis=0, weights=self.shares)


def fit_networks(trainer: Trainer, settings: Settings, time_part: float = 1.0) -> Fit | None:
    """Train in `time_part` of the time; return None if that was stopped before any network had begun."""
    designs = _designs(trainer.rows, settings)
    if searched := _search_choices(trainer, settings, designs[0]):
        if trainer.stop.is_set():
            return searched
        designs = [_adopt(design, searched.trained[0].design, settings) for design in designs]

    folds = _folds(trainer, settings, any(design.is_sampled for design in designs))
    held = HeldOut(trainer.rows, folds)
    if not len(held):  # nothing could tell which design is better
        designs = [design for design in designs if design.is_sampled] or designs[:1]
    is_searched = settings.effort == "thorough" and not settings.stages and len(held) > 0
    work_part = time_part * (FIRST_DESIGNS_WORK if is_searched else 1)
    trained = trainer.train(designs, folds, held, work_part, time_part)
    n_usual = len(trained)
    if is_searched and trained:
        trained += search_design(trainer, designs[0], folds, held, time_part, settings.applied_to)
    if not trained:
        return searched

    # A design that only some folds reached cannot be compared or blended.
    whole = [own for own in trained if len(own.folds) == len(folds)] or trained[:1]
    if settings.n_networks or len(whole) == 1:
        return Fit([min(whole, key=lambda own: own.loss)], np.ones(1), held)
    # New rows will have later dates, where a line goes on and bins do not, so it is then the usual design.
    is_dated = "date" in trainer.rows.schema.kinds and trainer.rows.loss == SQUARED
    designs = [own.design for own in trained[:n_usual]]
    usual = (
        [own for own in designs if own.is_simple][:1]
        if is_dated
        else [own for own in designs if not own.is_simple]
    )
    return _blend(whole, usual, held)


def _designs(rows: TrainingSet, settings: Settings) -> list[Design]:
    if settings.stages:
        named = (
            sampled_design(settings.stages) if settings.is_sampled else classic_design(rows, settings.stages)
        )
        return [settings.applied_to(named)]
    designs = auto_designs(rows, settings.effort)
    chosen = settings.hidden, settings.activation, settings.solver, settings.n_networks
    is_free = not settings.search_hidden and all(choice is None for choice in chosen)
    if is_free and rows.n_rows <= DRAWS_ALONE and settings.effort != "thorough" and designs[-1].is_sampled:
        designs = designs[-1:]
    return [settings.applied_to(design) for design in (designs if is_free else designs[:1])]


def _folds(trainer: Trainer, settings: Settings, is_sampled: bool) -> list[Fold]:
    rows, is_classic = trainer.rows, settings.stages is not None and not is_sampled
    count = settings.n_networks or (1 if is_classic else fold_count(rows, settings.effort, is_sampled))
    fraction = settings.validation_fraction
    return rows.folds(
        count, _held_fraction(rows.n_rows, count) if fraction is None else fraction, trainer.rng
    )


def _blend(trained: list[Trained], usual: list[Design], held: HeldOut) -> Fit:
    """Mix the usual networks, let the others join if they clearly help, and weigh that against the draws."""
    descended = [own for own in trained if not own.draws]
    fit = _mixed([own for own in descended if own.design in usual] or descended, held)
    # A few held-out rows are easily fooled, so any but the usual designs must earn their place.
    if held.is_clearly_better((wider := _mixed(descended, held)).outputs, fit.outputs):
        fit = wider
    sampled = next((own for own in trained if own.draws), None)
    return _with_draws(fit, sampled) if sampled else fit


def _mixed(trained: list[Trained], held: HeldOut) -> Fit:
    shares = held.blend(np.array([own.outputs for own in trained]))
    return Fit([own for own, share in zip(trained, shares, strict=True) if share], shares[shares > 0], held)


def _with_draws(fit: Fit, sampled: Trained) -> Fit:
    """The draws stay however small their share, since they tell how sure the model is."""
    share = fit.held.likely_share(fit.outputs, sampled.outputs)
    if not share:
        return Fit([sampled], np.ones(1), fit.held)
    return Fit([*fit.trained, sampled], np.append(share * fit.shares, 1 - share), fit.held)


def warm_up(rows: TrainingSet, settings: Settings) -> None:
    """Train briefly on a toy table, so that compiling the kernels does not count against `max_time`."""
    values = np.arange(16.0)[:, None]
    schema = Schema(("x",), ("number",), by_name=False)
    n_outputs = 1 if rows.loss == SQUARED else 2
    toy = TrainingSet(
        Rows(values, values % 2, np.ones(16)), None, Structure(), schema, {}, n_outputs, rows.loss
    )
    stages = settings.stages or [Sampling()] * suits_sampling(rows, settings.effort)
    for solver in [settings.solver] if settings.solver else ["adam", "lm"]:
        design = Design((2,), "tanh", "zscore", with_solver([Backprop(), *stages], solver))
        folds = toy.folds(1, 0.25, rng := np.random.default_rng(0))
        Trainer(toy, rng, max_work=1).train([design], folds, HeldOut(toy, folds), 1.0)


def _search_choices(trainer: Trainer, settings: Settings, design: Design) -> Fit | None:
    """Search the scaling and the hidden size where the settings ask; return the winner."""
    asked = {search_scaling: settings.scaling == "search", search_hidden: _searches_hidden(settings)}
    searches = [search for search, wanted in asked.items() if wanted]
    if not searches:
        return None
    rows, winner = trainer.rows, None
    folds = rows.folds(1 if rows.own_validation else SEARCH_FOLDS, 0.25, trainer.rng)
    held = HeldOut(rows, folds)
    if not len(held):
        raise ValueError(
            Message("There are too few rows to hold any out, which a search needs. Give the setting a value.")
        )
    deadline, trainer.deadline = trainer.deadline, (perf_counter() + trainer.deadline) / 2  # leave half
    for search in searches:
        if results := search(trainer, design, folds, held, 0.8 / len(searches)):
            design, winner = results[0].design, Fit(results[:1], np.ones(1), held)
    trainer.deadline = deadline
    return winner


def _searches_hidden(settings: Settings) -> bool:
    classic_and_free = settings.stages is not None and settings.hidden is None
    return settings.search_hidden or (settings.effort == "thorough" and classic_and_free)


def _adopt(design: Design, winner: Design, settings: Settings) -> Design:
    hidden = winner.hidden if _searches_hidden(settings) else design.hidden
    return replace(design, hidden=hidden, scaling=winner.scaling)


def _held_fraction(n_rows: int, n_networks: int) -> float:
    """Return the fraction of the rows that each network holds out."""
    if n_rows < (30 if n_networks == 1 else 8):  # holding rows out would cost more than it tells
        return 0.0
    if n_networks < 4 or n_rows > 10_000:
        return 0.15
    return max(1 / n_networks, 0.1, 1 / n_rows)
