"""The first runs of an experiment, from its factors alone."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from annealnet.control import Progress, StopSignal
from annealnet.data.factors import ConstantSum
from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn
from annealnet.search.checks import check_choice, check_count
from annealnet.studies.experiments.filling import fill_space
from annealnet.studies.experiments.input_space import InputSpace, as_names, check_names, finite_number
from annealnet.studies.experiments.rules import Rule, parse_rules
from annealnet.studies.experiments.surface_designs import CODED_DESIGNS, d_optimal
from annealnet.wording import counted

KINDS = ("space-filling", *CODED_DESIGNS, "mixture", "d-optimal")
MOST_RUNS, MOST_FACTORS = 2000, 50
CENTRE_RUNS = 5


def design(
    factors: Mapping[str, Any],
    runs: int | None = None,
    *,
    kind: str = "space-filling",
    require: Sequence[str] | str | None = None,
    whole: Sequence[str] | str | None = None,
    total: float | None = None,
    results: Sequence[str] | str | None = None,
    seed: int | None = 0,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> pd.DataFrame:
    """Plan the first runs of an experiment: a row for each, in the random order in which to make them.

    Args:
        factors: Each factor's (low, high), or a list of its labels or of more than two levels.
        runs: How many. The classic designs have a set size, and further runs go to the centre.
        kind: "space-filling", "box-behnken", "central-composite", "face-centred", "mixture" or "d-optimal".
        require: Rules on the factors, such as "A + B <= 60".
        whole: The factors that are counts.
        total: What the numeric factors add up to. A mixture has 100 by default, or 1 if they are fractions.
        results: Names for empty columns, to fill in.
        seed: Fixes the runs and their order.
        progress: Called with the share of the work that is done.
        stop: Setting this event, from any thread, has the effect of Ctrl-C.
    """
    kind = kind.lower().replace("centered", "centred")
    check_choice("kind", kind, KINDS)
    if not 1 <= len(factors) <= MOST_FACTORS:
        raise ValueError(f"A design needs from 1 to {MOST_FACTORS} factors, such as heat=60:140.")
    if runs is not None:
        check_count("runs", runs, least=2)
        if runs > MOST_RUNS:
            raise ValueError(f"A design can have at most {MOST_RUNS:,} runs; got {runs:,}.")
    levels = {str(name): _levels(str(name), given) for name, given in factors.items()}
    if clash := [name for name in as_names(results) if name in levels]:
        raise ValueError(f"{clash[0]!r} is both a factor and a result.")
    space, rng = _space(levels, kind, require, as_names(whole), total), np.random.default_rng(seed)
    signal, report = StopSignal(stop), progress or (lambda _: None)

    def watch(share: float) -> None:
        signal.check()
        report(share)

    watch(0.0)
    if kind in CODED_DESIGNS:
        points = _classic(kind, space, runs)
    elif kind == "space-filling":
        points = fill_space(space, runs or max(3 * len(levels), 8), rng, watch)
    else:
        points = d_optimal(space, runs, rng, watch)
    sheet = space.frame(rng.permutation(points))
    for at in space.codes:
        name = space.names[at]
        sheet[name] = sheet[name].map({str(level): level for level in levels[name]})
    watch(1.0)
    return sheet.assign(**dict.fromkeys(as_names(results), np.nan))


def _levels(name: str, given: Any) -> list[Any]:
    if not pd.api.types.is_list_like(given) or len(set(map(str, levels := list(given)))) < max(
        len(levels), 2
    ):
        raise ValueError(
            f"The factor {name!r} needs a (low, high), or two or more distinct labels; got {given!r}."
        )
    return levels


def _space(
    levels: dict[str, list[Any]], kind: str, require: Any, whole: list[str], total: float | None
) -> InputSpace:
    columns: list[Column] = []
    for name, own in levels.items():
        if len(own) > 2 or any(isinstance(level, (str, bool)) for level in own):
            columns.append(CategoryColumn(name, list(map(str, own))))
        elif (low := finite_number(own[0], name)) > (high := finite_number(own[1], name)):
            raise ValueError(f"The low limit of {name!r}, {low:g}, is above its high one, {high:g}.")
        else:
            columns.append(NumberColumn(name, low, high, name in whole, False, low))
    numbers = {column.name: column for column in columns if isinstance(column, NumberColumn)}
    check_names(whole, list(numbers), "numeric factor")
    rules = parse_rules(require, list(levels))
    if total is None and kind == "mixture" and all(rule.sign != "=" for rule in rules):
        total = 1 if all(column.high <= 1 for column in numbers.values()) else 100
    if total is not None:
        if len(numbers) < 2:
            raise ValueError("A mixture needs two or more numeric factors.")
        constant = ConstantSum(tuple(numbers), (), finite_number(total, "total"))
        rules.append(Rule.of_sum(constant, is_inferred=False))
    return InputSpace(columns, {}, {}, rules, whole).rounded()


def _classic(kind: str, space: InputSpace, runs: int | None) -> np.ndarray:
    """The coded design of the numeric factors, once for each combination of labels."""
    if space.rules:
        raise ValueError(f"A {kind} design has set runs, so it cannot follow rules. The kind d-optimal can.")
    numeric = ~space.is_label
    coded = CODED_DESIGNS[kind](int(numeric.sum()))
    n_blocks = math.prod(len(codes) for codes in space.codes.values())
    centres = (
        (CENTRE_RUNS if n_blocks == 1 else 2) * n_blocks if runs is None else runs - n_blocks * len(coded)
    )
    if centres < n_blocks or n_blocks * len(coded) + centres > MOST_RUNS:
        raise ValueError(
            f"A {kind} design of these factors needs {counted(n_blocks * (len(coded) + 1), 'run')} or more. "
            "The kinds d-optimal and space-filling can do with fewer."
        )
    blocks = np.concatenate([np.arange(n_blocks).repeat(len(coded)), np.arange(centres) % n_blocks])
    points = np.tile(space.limits.mean(axis=1), (len(blocks), 1))
    points[: n_blocks * len(coded), numeric] += np.tile(coded, (n_blocks, 1)) * space.widths[numeric] / 2
    if space.codes:
        points[:, space.is_label] = np.transpose(
            np.unravel_index(blocks, [len(own) for own in space.codes.values()])
        )
    return space.allowed(points)
