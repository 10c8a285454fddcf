"""Inputs as a box to search: numbers within limits and rules, and categories by their position in a list."""

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from annealnet.data.factors import Factors
from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn
from annealnet.studies.experiments.region import Region, on_grid
from annealnet.studies.experiments.rules import Rule
from annealnet.translation import Message
from annealnet.wording import listed

_SETTINGS = 200  # a setting is given to one part in this many of its range, or up to ten times finer
_INPUT = Message("input")


class InputSpace:
    """Every point of the box stands for the nearest one where the rules hold.

    Args:
        fix: The value of each input that is held.
        bounds: A number's (low, high), or a category's allowed labels.
        rules: On the numeric inputs.
        counts: The numeric inputs that stay whole.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        fix: Mapping[str, Any],
        bounds: Mapping[str, Any],
        rules: Sequence[Rule] = (),
        counts: Collection[str] = (),
    ) -> None:
        self.columns, self.names = list(columns), [column.name for column in columns]
        check_names([*fix, *bounds], self.names)
        if both := [name for name in fix if name in bounds]:
            raise ValueError(Message("{name!r} is both fixed and bounded. Choose one.", name=both[0]))
        self.codes: dict[int, np.ndarray] = {}
        self.counts, limits = set(counts), []
        for at, column in enumerate(columns):
            if isinstance(column, CategoryColumn):
                allowed = [fix[column.name]] if column.name in fix else bounds.get(column.name)
                self.codes[at] = _codes(column, allowed)
                limits.append((0.0, len(self.codes[at]) - 1.0))
            elif column.name in fix:
                limits.append((finite_number(fix[column.name], column.name),) * 2)
            else:
                limits.append(_range(column, bounds.get(column.name, (None, None)), column.name in counts))
        self.limits = np.array(limits, float)
        self.widths = np.ptp(self.limits, axis=1)
        self.is_label = np.isin(np.arange(len(limits)), list(self.codes))
        self.is_whole = self.is_label | [name in self.counts and name not in fix for name in self.names]
        self.steps = self.is_whole * (self.widths > 0) * 1.0
        self.rules = list(rules)
        ruled = {name: rule for rule in rules for name in rule.names}
        if labelled := [self.names[at] for at in self.codes if self.names[at] in ruled]:
            raise ValueError(
                Message(
                    "The rule {rule!r} needs numbers, and {name!r} holds labels. "
                    "Fix it, or bound it to some of them.",
                    rule=ruled[labelled[0]].text,
                    name=labelled[0],
                )
            )
        self._ruled = [at for at, name in enumerate(self.names) if name in ruled]
        self._region = self._new_region()
        if self._region and not len(self._region.members):
            raise ValueError(self._region.why_empty())

    def rounded(self) -> Self:
        """The same space, but with numbers of the few digits that a person can set, if the rules allow."""
        coarse = copy(self)
        digits = np.floor(np.log10(np.where(self.widths > 0, self.widths / _SETTINGS, 1)))
        coarse.steps = np.where(self.is_whole, 1, 10.0**digits) * (self.widths > 0)
        coarse._region = coarse._new_region()
        if self._region and coarse._region and 2 * len(coarse._region.members) < len(self._region.members):
            coarse.steps[self._ruled], coarse._region = self.steps[self._ruled], self._region
        return coarse

    def notes(self) -> list[str]:
        """What was assumed without being asked, and rules that make no difference."""
        notes = [
            Message("Kept {rule}, which holds in every row. Pass --ignore-sums to lift that.", rule=rule.text)
            for rule in self.rules
            if rule.is_inferred
        ]
        numbers = [own for own, width in zip(self.columns, self.widths, strict=True) if width]
        was_whole = [own.name for own in numbers if isinstance(own, NumberColumn) and own.integer]
        if counts := [name for name in was_whole if name in self.counts]:
            notes.append(
                Message(
                    "Kept whole, as counts: {names}. Pass --continuous to allow fractions.",
                    names=listed(counts),
                )
            )
        if levels := [name for name in was_whole if name not in self.counts]:
            notes.append(
                Message(
                    "Free to lie between their levels: {names}. Pass --whole for a count.",
                    names=listed(levels),
                )
            )
        return notes + (self._region.idle_rules() if self._region else [])

    def allowed(self, points: np.ndarray) -> np.ndarray:
        """The nearest points that keep to the limits, the steps and the rules."""
        points = np.clip(points, *self.limits.T)
        ruled = points[:, self._ruled]
        for step in set(self.steps.tolist()) - {0}:
            own = self.steps == step
            points[:, own] = on_grid(points[:, own], step, *self.limits[own].T)
        if self._region:
            points[:, self._ruled] = self._region.repaired(ruled)
        return points

    def holds(self, points: np.ndarray) -> np.ndarray:
        """Whether the rules hold at each point as it is."""
        return self._region.holds(points[:, self._ruled]) if self._region else np.full(len(points), True)

    def values(self, points: np.ndarray) -> np.ndarray:
        """Allowed points, in rows, as the model's encoder would have read them."""
        values = np.array(points, float)
        for at, codes in self.codes.items():
            values[:, at] = codes[values[:, at].astype(int)]
        return values

    def points(self, values: np.ndarray) -> np.ndarray:
        """Undo `values` for rows that may lie outside. A gap is put midway, and a barred label is −1."""
        points = np.where(np.isnan(values), self.limits.mean(axis=1), values)
        for at, codes in self.codes.items():
            points[:, at] = pd.Index(codes).get_indexer(values[:, at].astype(int))
        return points

    def distances_out(self, points: np.ndarray) -> np.ndarray:
        """How far each point is from being allowed: its largest move, as a share of that input's range."""
        moves = np.abs(self.allowed(points) - points)
        return np.asarray(
            (moves / np.where(self.is_label | (self.widths == 0), 1e-9, self.widths)).max(axis=1)
        )

    def frame(self, points: np.ndarray) -> pd.DataFrame:
        """Allowed points in the user's terms."""
        frame: dict[str, np.ndarray] = {}
        for column, values in zip(self.columns, self.values(points).T, strict=True):
            if isinstance(column, CategoryColumn):
                frame[column.name] = np.array(column.categories, object)[values.astype(int)]
            else:
                is_count = column.name in self.counts and (values == values.round()).all()
                frame[column.name] = values.astype(int) if is_count and abs(values).max() < 2**53 else values
        return pd.DataFrame(frame)

    def scattered(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Random allowed points."""
        low, high = self.limits.T
        points = self.allowed(
            rng.uniform(low - self.is_whole / 2, high + self.is_whole / 2, (count, len(low)))
        )
        if self._region:  # points that were moved lie on its edges, so half are blended with others
            half = count // 2
            shares = rng.random((half, 1)) * ~self.is_label
            points[:half] = self.allowed(points[:half] + shares * (points[::-1][:half] - points[:half]))
        return rng.permutation(points)

    def snapped(self, points: np.ndarray) -> np.ndarray:
        """Rounding noise stops a search a hair short of a limit; this moves it on."""
        low, high = self.limits.T
        hair = 1e-5 * self.widths
        return self.allowed(np.select([points < low + hair, points > high - hair], [low, high], points))

    def distances(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Points by others: the Euclidean distance, in which a whole range or another label counts 1."""
        squares = np.zeros((len(points), len(others)))
        for at in np.flatnonzero(self.widths):
            gaps = points[:, at, None] - others[:, at]
            squares += gaps != 0 if self.is_label[at] else np.square(gaps / self.widths[at])
        return np.sqrt(squares)

    def at_limit(self, point: np.ndarray) -> list[str]:
        """The numeric inputs that were free to move and lie at an end of their range."""
        is_at_end = np.abs(self.limits - point[:, None]).min(axis=1) < 1e-5 * self.widths
        return [self.names[at] for at in np.flatnonzero(is_at_end & ~self.is_label)]

    def around(self, point: np.ndarray, share: float) -> np.ndarray:
        """Limits within a share of each range from a point, with its categories held."""
        radius = share * self.widths
        radius = np.where(self.is_whole, np.ceil(radius), radius) * ~self.is_label
        return np.column_stack([point - radius, point + radius]).clip(self.limits[:, :1], self.limits[:, 1:])

    def _new_region(self) -> Region | None:
        names = [self.names[at] for at in self._ruled]
        return Region(self.rules, names, self.limits[self._ruled], self.steps[self._ruled]) if names else None


def counts_among(columns: Sequence[Column], factors: Factors, whole: Any, continuous: Any) -> set[str]:
    """The inputs that stay whole: those that always were, but for factor levels; or as the user says."""
    whole, continuous = as_names(whole), as_names(continuous)
    numbers = {column.name: column for column in columns if isinstance(column, NumberColumn)}
    check_names([*whole, *continuous], list(numbers), Message("numeric input"))
    if both := [name for name in whole if name in continuous]:
        raise ValueError(Message("{name!r} cannot be both whole and continuous. Choose one.", name=both[0]))
    counts = {name for name, column in numbers.items() if column.integer}
    return counts.difference(factors.levels, continuous).union(whole)


def as_names(given: Any) -> list[str]:
    """None, one name or several."""
    return (
        [] if given is None else list(map(str, given)) if pd.api.types.is_list_like(given) else [str(given)]
    )


def check_names(given: Sequence[str], names: Sequence[str], noun: str = _INPUT) -> None:
    if unknown := [name for name in given if name not in names]:
        raise ValueError(
            Message(
                "There is no {noun} {name!r}. Choose from {names}.",
                noun=noun,
                name=unknown[0],
                names=listed(names, 30),
            )
        )


def _codes(column: CategoryColumn, allowed: Any) -> np.ndarray:
    """By default every label; "missing" is not a setting that anyone can choose."""
    known = {label: code for code, label in enumerate(column.categories) if label is not None}
    if allowed is None:
        return np.array(list(known.values()) or [0])
    labels = as_names(allowed)
    if not labels or not set(labels) <= set(known):
        raise ValueError(
            Message(
                "{name!r} can be {known}; not {given}.",
                name=column.name,
                known=listed(list(known), 30),
                given=listed(labels, 30),
            )
        )
    return np.array([known[label] for label in labels])


def _range(column: NumberColumn, ends: Any, is_count: bool) -> tuple[float, float]:
    low, high = read_ends(column.name, ends, column.low, column.high)
    first, last = (math.ceil(low), math.floor(high)) if is_count else (low, high)
    if first > last:
        raise ValueError(
            Message(
                "No {kind} of {name!r} lies from {low:g} to {high:g}. "
                "So far it ran from {lowest:g} to {highest:g}.",
                kind=Message("whole number") if is_count else Message("value"),
                name=column.name,
                low=low,
                high=high,
                lowest=column.low,
                highest=column.high,
            )
        )
    return first, last


def read_ends(name: str, ends: Any, low: float, high: float) -> tuple[float, float]:
    """A user's (low, high), in which None stands for the given default."""
    if not pd.api.types.is_list_like(ends) or len(ends := list(ends)) != 2:
        raise ValueError(f"The bounds of {name!r} are a pair, (low, high); got {ends!r}.")
    return (
        low if ends[0] is None else finite_number(ends[0], name),
        high if ends[1] is None else finite_number(ends[1], name),
    )


def finite_number(value: Any, name: str) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError(Message("{name!r} needs a finite number, not {value!r}.", name=name, value=value))
