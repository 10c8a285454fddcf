"""What is learned about the targets: their classes, or their scale and errors."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from annealnet.data.dataset import Dataset
from annealnet.models.links import Link
from annealnet.models.noise import Noise
from annealnet.network.layout import CROSS_ENTROPY, SQUARED
from annealnet.translation import Message

MAX_OUTPUTS = 1000


@dataclass
class Classes:
    """The predicted class is the largest of probabilities @ gains or, without `gains`, the likeliest."""

    names: list[str]
    labels: np.ndarray
    gains: np.ndarray | None = None
    loss: int = CROSS_ENTROPY
    class_weights: np.ndarray | None = None

    @property
    def n_outputs(self) -> int:
        return len(self.labels)

    def encode(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return a column of class numbers, and the rows' weights with mean 1."""
        numbers = {label: number for number, label in enumerate(self.labels.tolist())}
        if unknown := [label for label in data.classes.tolist() if label not in numbers]:
            raise ValueError(
                f"The validation rows have the class {unknown[0]!r}, which the training rows lack."
            )
        codes, weights = (
            np.array([numbers[label] for label in data.classes.tolist()])[data.truth],
            _weights(data),
        )
        if self.class_weights is not None:
            weights = weights * self.class_weights[codes]
        if not weights.any():
            raise ValueError("Every one of the training or validation rows is of a class with weight 0.")
        return codes[:, None], weights / weights.mean()


def decide(probabilities: np.ndarray, gains: np.ndarray | None) -> np.ndarray:
    """The number of the class to predict, from probabilities of shape (..., classes, rows)."""
    return np.asarray((probabilities if gains is None else gains.T @ probabilities).argmax(axis=-2))


@dataclass
class Numbers:
    """A target, on the scale of its link, is centre + spread * output.

    Attributes:
        errors: For each target, evenly spaced quantiles of the size of an output's error on held-out rows,
            each over its row's standard deviation relative to the noise's level.
        flat: Whether y was a vector, as the predictions then are.
        noise: For each target, how its noise varies. Without it, every row's standard deviation is 1.
    """

    names: list[str]
    centre: np.ndarray
    spread: np.ndarray
    errors: np.ndarray
    flat: bool
    links: list[Link]
    noise: list[Noise] = field(default_factory=list)
    loss = SQUARED

    @property
    def n_outputs(self) -> int:
        return len(self.centre)

    def encode(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return the scaled targets, and the rows' weights with mean 1."""
        linked = _linked(data.truth, self.links)
        return (linked - self.centre) / np.where(self.spread > 0, self.spread, 1), _weights(data)

    def unscale(self, outputs: np.ndarray) -> np.ndarray:
        """Return the predictions for outputs of shape (..., targets, rows)."""
        return self._unlinked(outputs, Link.mean)

    def values_at(self, outputs: np.ndarray) -> np.ndarray:
        """Undo `encode`. On a bent scale, that gives the median where `unscale` gives the mean."""
        return self._unlinked(outputs, Link.inverse)

    def _unlinked(self, outputs: np.ndarray, undo: Callable[[Link, np.ndarray], np.ndarray]) -> np.ndarray:
        values = np.asarray(outputs * self.spread[:, None] + self.centre[:, None])
        for k, link in enumerate(self.links):
            if not link.is_plain:
                values[..., k, :] = undo(link, values[..., k, :])
        return values


Targets = Classes | Numbers


def conformal_rank(coverage: float, count: int) -> int:
    """Which of `count` rising errors, from 1, a new one stays below with probability `coverage`."""
    if (rank := math.ceil(coverage * (count + 1) - 1e-9)) > count:
        raise ValueError(
            Message(
                "This model's errors support a coverage of at most {coverage:.3g}.",
                coverage=count / (count + 1),
            )
        )
    return rank


def learn_classes(data: Dataset) -> Classes:
    labels = data.classes
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == np.rint(labels)).all()):
        raise ValueError(
            "Unknown label type: the target is continuous. Use NetRegressor, or give the classes as text."
        )
    if not 2 <= len(labels) <= MAX_OUTPUTS:
        if len(labels) == 1:
            found = Message("only one class, {label!r}", label=labels.tolist()[0])
        else:
            found = Message("{number:,} classes", number=len(labels))
        raise ValueError(
            Message(
                "The target has {found}; a classifier needs between 2 and {limit:,}.",
                found=found,
                limit=MAX_OUTPUTS,
            )
        )
    return Classes(data.targets, labels)


def learn_numbers(data: Dataset, links: list[Link] | None = None) -> Numbers:
    if len(data.targets) > MAX_OUTPUTS:
        raise ValueError(
            Message(
                "There are {count:,} targets; the limit is {limit:,}.",
                count=len(data.targets),
                limit=MAX_OUTPUTS,
            )
        )
    links = links or [Link()] * len(data.targets)
    values = _linked(data.truth, links)
    varies = (values != values[0]).any(axis=0)
    centre, spread = np.where(varies, values.mean(axis=0), values[0]), values.std(axis=0) * varies
    return Numbers(data.targets, centre, spread, np.zeros((len(centre), 0)), data.y.ndim == 1, links)


def _linked(values: np.ndarray, links: list[Link]) -> np.ndarray:
    return np.column_stack([link.forward(own) for link, own in zip(links, values.T, strict=True)])


def _weights(data: Dataset) -> np.ndarray:
    return np.ones(len(data)) if data.weights is None else data.weights / data.weights.mean()
