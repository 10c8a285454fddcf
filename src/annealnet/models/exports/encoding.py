"""The steps from raw inputs to a network's inputs. They restate `models.encoding` as expressions."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from annealnet.models.encoding.columns import SOFT_LIMIT, CategoryColumn, NumberColumn
from annealnet.models.encoding.encoder import Encoder
from annealnet.models.exports.expression import (
    Expression,
    Steps,
    apply,
    clip,
    concat,
    constant,
    rounded,
    take,
    variable,
)
from annealnet.network.layout import EQUALS, PLAIN, PRODUCT, RAMP


class Encoding:
    def __init__(self, encoder: Encoder, steps: Steps) -> None:
        self.steps, self._encoder = steps, encoder
        columns = dict(enumerate(encoder.columns))
        self.number_columns = {at: c for at, c in columns.items() if isinstance(c, NumberColumn)}
        self.category_columns = {at: c for at, c in columns.items() if isinstance(c, CategoryColumn)}
        self.numbers = variable("numbers", len(self.number_columns))
        self.codes = variable("codes", len(self.category_columns))
        self._known: dict[bytes, Expression] = {}

    def inputs_for(self, inputs: np.ndarray) -> tuple[Expression, np.ndarray]:
        """A network's inputs grouped by kind, and the row of `inputs` that each of them stands for."""
        columns, kinds = inputs[:, 0].astype(int), inputs[:, 1]
        is_plain, n_columns = kinds == PLAIN, len(self._encoder.columns)
        is_straight = is_plain & np.isin(columns, self._encoder.straight_inputs()[:, 0])
        is_component = is_plain & (columns >= len(self._encoder.sources))
        groups = [
            (is_plain & (columns < n_columns), self._plain),
            (kinds == RAMP, self._ramps),
            (kinds == EQUALS, self._one_hot),
            (is_plain & (columns >= n_columns) & ~is_straight & ~is_component, self._extras),
            (is_straight, self._straight),
            (is_component, self._components),
            (kinds == PRODUCT, self._products),
        ]
        if inputs.tobytes() not in self._known:  # most networks of an ensemble share theirs
            name = f"u_set{len(self._known) + 1}" if self._known else "u"
            parts = [part for chosen, build in groups if chosen.any() for part in build(inputs[chosen])]
            self._known[inputs.tobytes()] = self.steps.let(name, concat(parts))
        return self._known[inputs.tobytes()], np.concatenate([np.flatnonzero(chosen) for chosen, _ in groups])

    def _plain(self, inputs: np.ndarray) -> list[Expression]:
        is_all = len(inputs) == len(self.number_columns) and "scaled" not in self.steps
        return [self._scaled if is_all else self._some_scaled(inputs[:, 0], "plain")]

    def _ramps(self, inputs: np.ndarray) -> list[Expression]:
        slopes, offsets = constant(inputs[:, 2], "slopes"), constant(inputs[:, 3], "offsets")
        return [clip(self._some_scaled(inputs[:, 0], "binned") * slopes + offsets, -1, 1)]

    def _products(self, inputs: np.ndarray) -> list[Expression]:
        return [self._some_scaled(inputs[:, 0], "first") * self._some_scaled(inputs[:, 2], "second")]

    def _components(self, _: np.ndarray) -> list[Expression]:
        positions = list(self.number_columns)
        return [self._some_scaled(np.array(positions), "") @ constant(self._encoder.axes[positions], "axes")]

    def _straight(self, _: np.ndarray) -> list[Expression]:
        copied = [
            (at, c.fill, *c.straight) for at, c in enumerate(self.number_columns.values()) if c.straight
        ]
        positions, fill, centre, spread = zip(*copied, strict=True)
        values = apply("fill", take(self.numbers, positions, "copied"), constant(fill, "copies_fill"))
        return [(values - constant(centre, "copies_centre")) / constant(spread, "copies_spread")]

    def _some_scaled(self, columns: np.ndarray, name: str) -> Expression:
        if "scaled" not in self.steps:
            self.steps.let("scaled", self._scaled)
        positions = np.searchsorted(list(self.number_columns), columns).tolist()
        return take(self.steps.variable("scaled"), positions, name)

    def _one_hot(self, inputs: np.ndarray) -> list[Expression]:
        positions = np.searchsorted(list(self.category_columns), inputs[:, 0]).tolist()
        return [apply("equal", take(self.codes, positions, "coded"), constant(inputs[:, 2] + 1, "codes"))]

    def _extras(self, _: np.ndarray) -> list[Expression]:
        """The flags of missing numbers, then the target means of columns with many categories."""
        gaps = [at for at, column in enumerate(self.number_columns.values()) if column.has_gaps]
        given = variable("numbers", self.numbers.width)  # `numbers` may be those of a series, adjusted
        parts = [apply("missing", take(given, gaps, "gaps"))] if gaps else []
        for at, column in enumerate(self.category_columns.values()):
            if column.target_means:
                means = constant(rounded(np.pad(column.target_means, ((1, 0), (0, 0)))), f"means{at + 1}")
                parts.append(apply("lookup", take(self.codes, [at], f"column{at + 1}"), means))
        return parts

    @cached_property
    def _scaled(self) -> Expression:
        columns = list(self.number_columns.values())
        values = apply("fill", self.numbers, constant([column.fill for column in columns], "fill"))
        if any(column.knots for column in columns):
            values = self._interpolated(self.steps.let("filled", values), columns)
        if any(column.log_offset is not None for column in columns):
            values = self._logarithms(self.steps.let("filled", values), columns)
        spread = constant(rounded([column.spread for column in columns]), "spread")
        z = (
            values - constant(rounded([column.centre for column in columns], spread.value), "centre")
        ) / spread
        if any(column.soft for column in columns):
            z = self.steps.let("z", z)
            softness = constant(rounded([column.soft / SOFT_LIMIT**2 for column in columns]), "softness")
            z = z / apply("sqrt", constant(1) + z * z * softness)
        gain, shift = (rounded([getattr(column, name) for column in columns]) for name in ("gain", "shift"))
        return z * constant(gain, "gain") + constant(shift, "shift")

    def _logarithms(self, filled: Expression, columns: list[NumberColumn]) -> Expression:
        """The columns, with `columns.logarithm` in place of those that take it."""
        logged = {at: c for at, c in enumerate(columns) if c.log_offset is not None}
        x, low = take(filled, list(logged), "logged"), constant([c.low for c in logged.values()], "low")
        offset = constant([c.log_offset for c in logged.values()], "offset")
        tangent = apply("min", x - low, constant(0)) / constant(low.value + offset.value, "start")
        logs = self.steps.let("logs", apply("log", apply("max", x, low) + offset) + tangent)
        places = [len(columns) + list(logged).index(at) if at in logged else at for at in range(len(columns))]
        return take(self.steps.let("both", concat([filled, logs])), places, "chosen")

    def _interpolated(self, filled: Expression, columns: list[NumberColumn]) -> Expression:
        """A piecewise-linear curve is its first level plus a share of each rise."""
        spans = [(at, *ends) for at, column in enumerate(columns) for ends in pairwise(column.knots)]
        positions, starts, ends = map(np.array, zip(*spans, strict=True))
        along = take(filled, positions.tolist(), "columns") - constant(starts, "starts")
        shares = self.steps.let("share", clip(along / constant(ends - starts, "lengths"), 0, 1))
        rises = np.zeros((len(spans), len(columns)))
        rises[np.arange(len(spans)), positions] = np.concatenate([np.diff(c.levels) for c in columns])
        firsts = [column.levels[0] if column.knots else 0 for column in columns]
        return shares @ constant(rounded(rises), "rises") + constant(rounded(firsts), "firsts")
