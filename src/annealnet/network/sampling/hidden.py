"""The weights of a network with one hidden layer, and the priors of its first layer.

    weight from input k to unit j ~ Student(df = 2) / sqrt(precision of k)
    precision of k ~ Gamma(shape 1/4, mean m),   log m ~ Normal(log(inputs), 1.5²)

A precision for each input is Neal's automatic relevance determination. The heavy tails let a unit attend
to a few inputs, which suits sums of simple effects.
"""

import math

import numpy as np
from scipy.special import expit

from annealnet.compiled.protocols import specialise
from annealnet.compiled.vectors import aligned_zeros
from annealnet.network.layout import TILE, Network, new_tile, whole_vectors
from annealnet.network.sampling import trajectories as moves
from annealnet.search.acceptance import Metropolis
from annealnet.search.loop import Tally, sweep

USUAL_SUM = 1.0  # the size of a unit's sum that the prior expects
USUAL_SPREAD = 1.5  # of the logarithm of the mean precision
RELEVANCE_SHAPE = 0.25
WEIGHT_DF = 2.0
BIAS_PRECISION = 1 / 9  # of the outputs
MAX_RESCALINGS = 12  # after each trajectory

_ACTIVATIONS = (np.tanh, expit, lambda z: np.maximum(z, 0), lambda z: z * expit(z))
_NO_RECORD = Tally(0.0, -math.inf, 0.0)  # a sampler has no best state


class HiddenLayer:
    """Moves all the weights on the annealing loop, and redraws the first layer's priors.

    Attributes:
        first, last: The two layers, as views of `weights`.
    """

    def __init__(self, network: Network, start: np.ndarray, leaps: int, rng: np.random.Generator) -> None:
        self.network, self._rng = network, rng
        n_inputs, self.n_units = network.sizes[:2].tolist()
        self._vectors = aligned_zeros(6 * whole_vectors(network.n_weights)).reshape(6, -1)
        self.weights = self._vectors[moves.WEIGHTS, : network.n_weights]
        self.first, self.last = network.layers(self.weights)
        self._priors = network.layers(self._vectors[moves.PRECISIONS])
        self._priors[1][-1] = BIAS_PRECISION
        self._curvature = np.ones(network.n_weights, np.float32)
        self._curvatures = network.layers(self._curvature)
        self._expected = self._mean_precision = n_inputs / USUAL_SUM**2
        self._local = np.ones((n_inputs, self.n_units))
        self._step, self._turn = 0.3, 0

        # The start says which inputs matter and where the units point; the prior says how strongly.
        self.weights[:] = start
        squares = np.square(self.first[:-1], dtype=float).mean(axis=1) + 1e-12
        self.first[:-1] /= math.sqrt(squares.sum()) / USUAL_SUM
        self.first[-1] = rng.standard_normal(self.n_units)
        self._precisions = squares.sum() / USUAL_SUM**2 / squares
        self._state = np.zeros(8)
        self._state[[moves.LEAPS, moves.RELEVANCE_SHAPE]] = leaps, RELEVANCE_SHAPE
        self._rescaled = np.zeros(min(n_inputs, MAX_RESCALINGS), np.int64)

    def use_rows(self, inputs: np.ndarray) -> None:
        """Take the inputs of the rows to learn from, and turn them into tiles once for all the moves."""
        self._inputs = np.c_[inputs, np.ones(len(inputs))].astype(np.float32)
        self._squares = np.square(self._inputs).T.copy()
        tile, n_tiles = new_tile(self.network), -(-len(inputs) // TILE)
        values = aligned_zeros(n_tiles * len(tile.values)).reshape(n_tiles, -1)
        values[:] = tile.values
        values[:, : inputs.shape[1] * TILE] = _tiled(np.pad(inputs.T, ((0, 0), (0, -len(inputs) % TILE))))
        self._lines = np.zeros((2, n_tiles * TILE), np.float32)
        arrays = self._vectors, self._precisions, self._rescaled, self._state
        network = self.network._replace(n_columns=0)
        self._problem = moves.Trajectories(network, len(inputs), _tiled(self._lines), values, tile, *arrays)
        self._sweep = specialise(sweep, (self._problem, Metropolis()), self._rng, 1.0, 1, 0.0, _NO_RECORD)

    def aim_at(self, targets: np.ndarray, row_weights: np.ndarray) -> None:
        """Take each row's target, or its class number, and the weight of its loss."""
        self._lines[0, : len(targets)], self._lines[1, : len(targets)] = targets, row_weights
        self._problem.targets[:] = _tiled(self._lines)
        self._pulls = self._squares @ self._lines[1, : len(targets)]

    def values(self) -> np.ndarray:
        """Return the hidden units' values, as rows by units."""
        return np.asarray(_ACTIVATIONS[self.network.activation](self._inputs @ self.first))

    def move(self, temperature: float, output_spread: float, loss_curvature: float = 1.0) -> None:
        """Redraw the priors, then try one trajectory and some rescalings.

        Args:
            output_spread: The prior's standard deviation of the last layer's weights.
            loss_curvature: The usual second derivative of a row's loss by an output.
        """
        rng, state = self._rng, self._state
        self._redraw_priors()
        self._priors[1][:-1] = output_spread**-2
        # Step sizes may follow the priors and the rows, but not the weights, or the move is not reversible.
        pulls = self._pulls * (loss_curvature / temperature)
        self._curvatures[0][:] = (pulls * (0.5 * output_spread**2 * self.network.n_outputs))[:, None]
        self._curvatures[1][:-1], self._curvatures[1][-1] = 0.3 * pulls[-1], pulls[-1]
        count = len(self.weights)
        stiffness = self._vectors[moves.PRECISIONS, :count] + self._curvature
        self._vectors[moves.STEP_SIZES, :count] = self._step * (0.6 + 0.8 * rng.random()) / np.sqrt(stiffness)
        rng.standard_normal(dtype=np.float32, out=self._vectors[moves.MOMENTUM, :count])
        self._rescaled[:] = np.arange(self._turn, self._turn + len(self._rescaled)) % len(self._precisions)
        self._turn += len(self._rescaled)
        state[moves.TURN] = state[moves.ARRIVALS] = 0
        state[moves.RELEVANCE_RATE] = RELEVANCE_SHAPE / self._mean_precision
        self._sweep(
            self._problem, Metropolis(), rng, temperature, 1 + len(self._rescaled), math.nan, _NO_RECORD
        )
        self._step *= 1.04 if state[moves.ARRIVALS] else 0.85  # four trajectories in five arrive

    def _redraw_priors(self) -> None:
        rng, precisions, shape = self._rng, self._precisions, RELEVANCE_SHAPE
        squares, biases = np.square(self.first[:-1], dtype=float), self.first[-1]
        rates = shape / self._mean_precision + np.einsum("ij,ij->i", squares, self._local) / 2
        precisions[:] = rng.standard_gamma(shape + self.n_units / 2, len(precisions)) / rates
        rates = (WEIGHT_DF + squares * precisions[:, None]) / 2
        self._local = rng.standard_gamma((WEIGHT_DF + 1) / 2, squares.shape) / rates
        self._priors[0][:-1] = precisions[:, None] * self._local
        self._priors[0][-1] = rng.standard_gamma(1 + self.n_units / 2) / (1 + biases @ biases / 2)

        count, total = shape * len(precisions), shape * precisions.sum()

        def energy(mean: float) -> float:
            return (
                count * math.log(mean)
                + total / mean
                + (math.log(mean / self._expected) / USUAL_SPREAD) ** 2 / 2
            )

        tried = self._mean_precision * math.exp(rng.standard_normal() * 1.5 / math.sqrt(count))
        if energy(tried) - energy(self._mean_precision) < rng.standard_exponential():
            self._mean_precision = tried


def _tiled(lines: np.ndarray) -> np.ndarray:
    """Cut lines of whole tiles into a row for each tile."""
    return lines.reshape(len(lines), -1, TILE).swapaxes(0, 1).reshape(-1, len(lines) * TILE).copy()
