"""The record of how a training table was read. It travels in the model file."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from annealnet.options import Task
from annealnet.tables.cells import Cells, sample
from annealnet.tables.columns import Reading, Values
from annealnet.tables.dates import PARTS
from annealnet.tables.header import Expected
from annealnet.tables.names import match_names, name_key, tidy
from annealnet.tables.notation import parse_number
from annealnet.translation import Message
from annealnet.wording import listed, quoted


@dataclass(frozen=True)
class Recipe:
    names: tuple[str, ...]  # every column of the training file, in order
    has_header: bool
    inputs: tuple[Reading, ...]
    targets: tuple[Reading, ...]
    task: Task
    dates: tuple[Reading, ...] = ()  # inputs or not: they give a time series its order
    missing: tuple[str, ...] = ()
    spans: dict[str, tuple[float, float]] = field(default_factory=dict)  # of the numeric inputs
    code_page: str | None = None
    time: str | None = None  # the column that puts a series in order
    one_hot: tuple[str, ...] = ()  # the columns that together give the target's class
    samples_in_columns: bool | None = None  # of a MATLAB matrix

    def __post_init__(self) -> None:
        if unknown := {part for reading in self.inputs for part in reading.parts} - {*PARTS}:
            raise ValueError(f"A date has no part {unknown.pop()!r}.")

    def expected(self) -> Expected:
        return Expected(
            frozenset(map(name_key, self.names)),
            frozenset(label for reading in self.inputs for label in reading.labels),
            frozenset(map(len, self._orders())),
            self.code_page,
            self.samples_in_columns,
        )

    def locate(self, cells: Cells, needed: list[str]) -> Cells:
        """The same cells under the training file's names: matched by name, or else by position."""
        found = match_names(self.names, cells.names)
        # A .mat file has no header, but its variables' names count if they are the same.
        is_named = cells.has_header or (found.keys() >= set(needed) and cells.names[0] != "column 1")
        if not is_named or not (self.has_header or found):
            found = self._by_position(cells)
        if absent := [name for name in needed if name not in found]:
            raise ValueError(
                Message(
                    "{source} has no column {absent}, which the model needs. Its columns are {names}.",
                    source=cells.source,
                    absent=listed(list(map(quoted, absent))),
                    names=listed(cells.names),
                )
            )
        columns = {name: cells.columns[theirs] for name, theirs in found.items()}
        uncalculated = {name for name, theirs in found.items() if theirs in cells.uncalculated}
        return replace(
            cells, columns=columns, uncalculated=uncalculated, declared_labels={}, declared_categories=set()
        )

    def _orders(self) -> list[tuple[str, ...]]:
        """What a file without names may hold: the inputs, with or without the targets and the others."""
        inputs, targets = ({reading.name for reading in role} for role in (self.inputs, self.targets))
        targets = set(self.one_hot) or targets
        choices = (set(self.names), set(self.names) - targets, inputs | targets, inputs)
        return list(dict.fromkeys(tuple(name for name in self.names if name in held) for held in choices))

    def _by_position(self, cells: Cells) -> dict[str, str]:
        """Where two orders have the file's width, its values must show which it has."""
        orders = self._orders()
        pairings = [dict(zip(o, cells.names, strict=True)) for o in orders if len(o) == len(cells.names)]
        problem = Message(
            "{source} has {count} columns and no names to match them by.",
            source=cells.source,
            count=len(cells.columns),
        )
        if not pairings:
            raise ValueError(
                Message(
                    "{problem} The model needs these {count}, in order: {names}.",
                    problem=problem,
                    count=len(orders[-1]),
                    names=listed(orders[-1]),
                )
            )
        best, *rivals = pairings
        if rivals and any(best[reading.name] != rivals[0][reading.name] for reading in self.inputs):
            lead = self._likeness(cells, best) - self._likeness(cells, rivals[0])
            if abs(lead) < 0.5:
                raise ValueError(
                    Message(
                        "{problem} They could be {first}; or {second}. Add a row of names.",
                        problem=problem,
                        first=listed(list(best)),
                        second=listed(list(rivals[0])),
                    )
                )
            best = best if lead > 0 else rivals[0]
        cells.notes.append(Message("Took the columns, in order, for {names}.", names=listed(list(best))))
        return best

    def _likeness(self, cells: Cells, pairing: dict[str, str]) -> float:
        """How many inputs hold what they held in training, each counted by its share of such cells."""
        total = 0.0
        for reading in self.inputs:
            texts, labels = sample(cells.columns[pairing[reading.name]], 20), set(reading.labels)
            low, high = self.spans.get(reading.name, (np.inf, -np.inf))
            numbers = (n.value(reading.decimal or ".") for n in map(parse_number, texts) if n)
            alike = sum(low <= number <= high for number in numbers) + sum(tidy(t) in labels for t in texts)
            total += alike / max(len(texts), 1)
        return total


def spans_of(inputs: dict[Reading, Values]) -> dict[str, tuple[float, float]]:
    """The lowest and the highest number written in each numeric column."""
    spans = {}
    for reading, values in inputs.items():
        if reading.kind == "number" and not math.isnan(low := float(np.fmin.reduce(values))):
            scale = 100 if reading.unit == "%" else 1
            spans[reading.name] = (scale * low, scale * float(np.fmax.reduce(values)))
    return spans
