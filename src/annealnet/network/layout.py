"""The shape of a network, and where its numbers live.

Weights are one flat float32 vector: for each layer an (inputs + 1) x units matrix whose last row is
the bias. The table is float32 too, row by row: the encoded columns, then for training the targets
(or the class number) and the row's weight. Kernels work on a tile of TILE rows at a time, turned
so that each column or unit is a line of TILE numbers. Rows then lie along the vector lanes, and a
layer of three units vectorises as well as one of three hundred.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annealnet.compiled.jit import leaf
from annealnet.compiled.vectors import LANES, aligned_zeros
from annealnet.translation import Message

TILE = 64

ACTIVATIONS = ("tanh", "logistic", "relu", "silu")
TANH, LOGISTIC, RELU, SILU = range(4)

# SQUARED is for numbers; the others pass the outputs through a softmax. ERROR_RATE has no gradient.
SQUARED, CROSS_ENTROPY, SQUARED_PROBABILITY, ERROR_RATE = range(4)

# An input is a row (column, kind, a, b) and takes from the column's value x:
PLAIN = 0  # a * x + b
RAMP = 1  # a * x + b, clipped to [-1, 1]: one bin of a piecewise-linear encoding
EQUALS = 2  # 1 if x == a, else 0: one category
PRODUCT = 3  # x times the value of column a: one term of a quadratic
# Bins are many and alike, so they start small; a category is mostly zero, so it starts large.
INPUT_SCALES = np.array([1.0, 0.3, 2.0, 0.3])

MAX_LAYERS = 32
MAX_WEIGHTS = 20_000_000


class Network(NamedTuple):
    """Everything about a network but its weights. Make one with `build_network`."""

    inputs: np.ndarray  # expanded from the columns tile by tile, so bins and categories take no memory
    sizes: np.ndarray  # units in each layer, from the inputs to the outputs
    lines_at: np.ndarray  # where each layer starts in a tile
    weights_at: np.ndarray  # where the weights that leave each layer start
    n_columns: int
    activation: int
    loss: int

    @property
    def n_weights(self) -> int:
        return int(self.weights_at[-1])

    @property
    def n_outputs(self) -> int:
        return int(self.sizes[-1])

    @property
    def row_width(self) -> int:
        """The width of a training table."""
        return self.n_columns + (self.n_outputs if self.loss == SQUARED else 1) + 1

    def layers(self, weights: np.ndarray) -> list[np.ndarray]:
        """View flat weights as one (inputs + 1) x units matrix per layer."""
        spans = zip(pairwise(self.weights_at.tolist()), self.sizes[1:].tolist(), strict=True)
        return [weights[start:end].reshape(-1, units) for (start, end), units in spans]


def build_network(
    inputs: np.ndarray, n_columns: int, units: Sequence[int], activation: str, loss: int = SQUARED
) -> Network:
    """Lay out a network with `units` in each hidden layer and the output layer.

    Kernels trust the result, so everything that they index by is checked here.
    """
    if activation not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {', '.join(ACTIVATIONS)}; got {activation!r}.")
    inputs = np.array(inputs, np.float32, order="C")
    if inputs.ndim != 2 or inputs.shape[1] != 4 or not np.isfinite(inputs).all():
        raise ValueError("A network's inputs must be finite rows of (column, kind, a, b).")
    sizes = [len(inputs), *map(int, units)]
    if len(sizes) < 2 or min(sizes) < 1:
        raise ValueError(f"Every layer needs at least one unit; got {sizes}.")
    sources = np.concatenate([inputs[:, 0], inputs[inputs[:, 1] == PRODUCT, 2]])
    if sources.min() < 0 or sources.max() >= n_columns:
        raise ValueError(f"A network's inputs must come from the table's {n_columns} columns.")
    counts = [(n_inputs + 1) * n_units for n_inputs, n_units in pairwise(sizes)]
    if len(counts) > MAX_LAYERS or sum(counts) > MAX_WEIGHTS:
        raise ValueError(
            Message(
                "This network would have {layers} layers and {weights:,} weights; "
                "the limits are {most_layers} and {most_weights:,}. Choose fewer or smaller hidden layers.",
                layers=len(counts),
                weights=sum(counts),
                most_layers=MAX_LAYERS,
                most_weights=MAX_WEIGHTS,
            )
        )
    lines_at = np.cumsum([0] + [(size + 1) * TILE for size in sizes])
    return Network(
        inputs,
        np.array(sizes),
        lines_at,
        np.cumsum([0, *counts]),
        n_columns,
        ACTIVATIONS.index(activation),
        loss,
    )


def random_weights(network: Network, rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """Draw `count` sets of starting weights.

    A wide first layer spreads the units' bends over the inputs' range, and a narrow last one starts
    the outputs near zero.
    """
    limits = usual_range(network)
    layers = network.layers(limits)
    layers[0] *= 2.5
    layers[0][:-1] *= INPUT_SCALES[network.inputs[:, 1].astype(int), None]
    layers[-1] *= 0.1
    return (2 * rng.random((count, network.n_weights), np.float32) - 1) * limits


def usual_range(network: Network) -> np.ndarray:
    """For each weight, the size that keeps signals near unit variance (Glorot and Bengio's)."""
    gain = 2 if network.activation == LOGISTIC else 1
    limits = gain * np.sqrt(6 / (network.sizes[:-1] + network.sizes[1:]))
    return np.repeat(limits.astype(np.float32), network.weights_at[1:] - network.weights_at[:-1])


class Tile(NamedTuple):
    """Room for one tile's numbers. Each thread needs its own."""

    columns: np.ndarray  # the table's rows, turned
    values: np.ndarray  # each layer's outputs, followed by a line of ones that the bias multiplies
    deltas: np.ndarray  # each unit's slope after a forward pass, d loss / d sum after a backward one
    turned: np.ndarray  # one layer's deltas, turned back
    rows: np.ndarray  # row numbers for a transpose


def new_tile(network: Network) -> Tile:
    n_values = int(network.lines_at[-1])
    widths = [whole_vectors(network.row_width), whole_vectors(int(network.sizes[1:].max()))]
    n_columns, n_turned = (width * TILE for width in widths)
    room = aligned_zeros(n_columns + 2 * n_values + n_turned)
    values = room[:n_values]
    values.reshape(-1, TILE)[network.lines_at[1:] // TILE - 1] = 1
    deltas, rest = room[n_values : 2 * n_values], room[2 * n_values :]
    return Tile(rest[:n_columns], values, deltas, rest[n_columns:], np.zeros(TILE, np.int64))


@leaf
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES
