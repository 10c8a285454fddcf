"""A model's prediction as a list of named steps, from raw inputs to the answer."""

from dataclasses import dataclass, field
from functools import reduce
from operator import add, mul
from typing import Any

import numpy as np

from annealnet.models.encoding.columns import CategoryColumn, Column, NumberColumn
from annealnet.models.ensemble import Member
from annealnet.models.exports.encoding import Encoding
from annealnet.models.exports.expression import Expression, Steps, apply, concat, constant, rounded, take
from annealnet.models.exports.series import adjusted_numbers, restore_targets
from annealnet.models.links import LARGEST_EXPONENT, LOG, Link
from annealnet.models.model import Classifier, Model
from annealnet.models.targets import Numbers
from annealnet.network.layout import ACTIVATIONS
from annealnet.translation import Message


@dataclass
class Computation:
    """The steps start from two variables, which each form builds from the user's inputs:

    `numbers`, the numeric inputs with NaN for missing, and `codes`, for each categorical input the
    position from 1 of its label in `labels_of`, or 0 for any other.
    """

    columns: list[Column]
    by_name: bool
    targets: list[str]
    classes: list[Any] | None
    n_weights: int
    is_interrupted: bool
    steps: Steps = field(default_factory=Steps)

    @property
    def number_columns(self) -> list[NumberColumn]:
        return [column for column in self.columns if isinstance(column, NumberColumn)]

    @property
    def category_columns(self) -> list[CategoryColumn]:
        return [column for column in self.columns if isinstance(column, CategoryColumn)]

    @property
    def result(self) -> Expression:
        """The targets in their own units, or the probabilities of the classes."""
        return self.steps.variable("y" if self.classes is None else "p")

    @property
    def ranking(self) -> Expression:
        """The predicted class is the one for which this is largest."""
        return self.steps.variable("gain" if "gain" in self.steps else "p")

    @property
    def origin(self) -> str:
        warning = " Its training was interrupted before it finished." if self.is_interrupted else ""
        return f"A neural network model exported by annealnet.{warning}"

    def check_size(self, count: int, limit: int, what: str, form: str) -> None:
        if count > limit:
            raise ValueError(
                Message(
                    "This model needs {count:,} {what}, and an export to {form} holds "
                    "{limit:,}. Train one small network, with `annealnet fit TABLE --method "
                    'bp --hidden 8` or method="bp", hidden=(8,), on fewer columns if need be.',
                    count=count,
                    what=what,
                    form=form,
                    limit=limit,
                )
            )


def labels_of(column: CategoryColumn) -> list[str]:
    """A column's labels in the order of their codes. The empty one stands for a missing value."""
    gap = "" if "" not in column.categories else "(missing)"
    return [gap if label is None else label for label in column.categories]


def describe(model: Model) -> Computation:
    model.check_fitted()
    members = [member for member in model.ensemble_.parts if member.share > 0]
    classes = model.classes_.tolist() if isinstance(model, Classifier) else None
    n_weights = sum(len(member.weights) for member in members)
    encoder = model.ensemble_.encoder
    computation = Computation(
        model.columns_, encoder.schema.by_name, model.target_names_, classes, n_weights, model.interrupted_
    )
    steps = computation.steps
    encoding = Encoding(encoder, steps)
    if model.adjustments_:
        encoding.numbers = adjusted_numbers(model, steps)
    if len(members) == 1:
        output = _network(members[0], "", encoding, steps)
    else:
        prefixes = [f"net{number}_" for number in range(1, len(members) + 1)]
        pairs = zip(members, prefixes, strict=True)
        output = reduce(add, [steps.let(f"{at}out", _network(m, at, encoding, steps)) for m, at in pairs])
    if isinstance(model.targets_, Numbers):
        spread = constant(rounded(model.targets_.spread), "spread")
        linked = output * spread + constant(rounded(model.targets_.centre, spread.value), "centre")
        steps.let("y", _unlinked(linked, model.targets_.links, steps))
    else:
        _classify(steps.let("score", output), model.targets_.gains, steps)
    if model.adjustments_:
        restore_targets(model, steps)
    return computation


def _network(member: Member, prefix: str, encoding: Encoding, steps: Steps) -> Expression:
    """One network's outputs, times its share of the answer."""
    *hidden, last = layers = [layer.astype(float) for layer in member.network.layers(member.weights)]
    last *= member.share
    values, order = encoding.inputs_for(member.network.inputs)
    layers[0][:-1] = layers[0][order]
    for depth, layer in enumerate(hidden):
        name = prefix + ("h" if len(hidden) == 1 else f"h{depth + 1}")
        sums, activation = _sums(values, layer), ACTIVATIONS[member.network.activation]
        if activation == "silu":
            sums = steps.let(f"{name}_sum", sums)
            values = steps.let(name, sums * apply("logistic", sums))
        else:
            values = steps.let(
                name, apply("max", sums, constant(0)) if activation == "relu" else apply(activation, sums)
            )
    return _sums(values, last)


def _sums(values: Expression, layer: np.ndarray) -> Expression:
    return values @ constant(rounded(layer[:-1]), "weights") + constant(rounded(layer[-1]), "bias")


def _unlinked(linked: Expression, links: list[Link], steps: Steps) -> Expression:
    """The targets in their own units. This restates `Link.mean`."""
    if all(link.is_plain for link in links):
        return linked
    linked, targets = steps.let("t", linked), []
    for at, link in enumerate(links):
        y = take(linked, [at], f"target{at + 1}")
        if link.root != 1:
            sides = {"low": y - constant(link.noise), "high": y + constant(link.noise)}
            low, high = (_unbent(side, link, f"{name}{at + 1}", steps) for name, side in sides.items())
            y = (low + high) / constant(2) - constant(link.offset)
        for operation, limit in (("max", link.floor), ("min", link.ceiling)):
            y = y if limit is None else apply(operation, y, constant(limit))
        targets.append(steps.let(f"target{at + 1}", y) if len(links) > 1 else y)
    return concat(targets)


def _unbent(linked: Expression, link: Link, name: str, steps: Steps) -> Expression:
    if link.root == LOG:
        return steps.let(name, apply("exp", apply("min", linked, constant(LARGEST_EXPONENT))))
    return reduce(mul, [steps.let(name, apply("max", linked, constant(0)))] * link.root)


def _classify(score: Expression, gains: np.ndarray | None, steps: Steps) -> None:
    odds = steps.let("odds", apply("exp", score - apply("row_max", score)))
    probabilities = steps.let("p", odds / apply("row_sum", odds))
    if gains is not None:
        steps.let("gain", probabilities @ constant(gains, "matrix"))
