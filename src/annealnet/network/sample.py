"""A network together with the rows that it is measured on."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from annealnet.compiled.vectors import aligned_zeros
from annealnet.network import kernels
from annealnet.network.layout import TILE, Network, Tile, build_network, new_tile, whole_vectors

Result = TypeVar("Result")

# About 2 ms of work. Chunks depend on shapes alone, so sums do not depend on the number of threads.
CHUNK_MULTIPLICATIONS = 200_000_000


class Halt(Exception):
    """Raised inside training to unwind it once it has been told to stop."""


class Workers(NamedTuple):
    """The threads that may share one network's work, and the signal that stops them."""

    stop: threading.Event
    pool: Executor | None = None

    def check(self) -> None:
        if self.stop.is_set():
            raise Halt


class Sample:
    """Runs the kernels over `rows` of `table`. Losses are weighted means over those rows."""

    def __init__(
        self, network: Network, table: np.ndarray, rows: np.ndarray, workers: Workers | None = None
    ) -> None:
        if table.dtype != np.float32 or table.ndim != 2 or table.shape[1] != network.row_width:
            raise ValueError(
                f"The table must be float32 with {network.row_width} columns; got {table.shape}."
            )
        if len(rows) == 0 or rows.min() < 0 or rows.max() >= len(table):
            raise ValueError(f"Rows must be chosen among the table's {len(table)}.")
        self.network, self.table = network, np.ascontiguousarray(table)
        self.rows = np.ascontiguousarray(rows, np.int64)
        self.workers = workers or Workers(threading.Event())
        self._local = threading.local()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def tile(self) -> Tile:
        """This thread's scratch space."""
        if not hasattr(self._local, "tile"):
            self._local.tile = new_tile(self.network)
        return self._local.tile

    def draw(self, count: int | None, rng: np.random.Generator) -> "Sample":
        """Return a random sample of at most `count` of these rows; None means all."""
        if count is None or count >= len(self):
            return self
        rows = np.sort(rng.choice(self.rows, int(count), replace=False))
        return Sample(self.network, self.table, rows, self.workers)

    def with_loss(self, loss: int) -> "Sample":
        return Sample(self.network._replace(loss=loss), self.table, self.rows, self.workers)

    def losses(self, population: np.ndarray) -> np.ndarray:
        """Return the loss of each row of weights."""
        population = self._checked(population)

        def evaluate(rows: np.ndarray) -> np.ndarray:
            sums = np.zeros(len(population))
            kernels.add_losses(self.network, population, self.table, rows, self.tile, sums)
            return sums

        return np.asarray(sum(self._in_chunks(evaluate, population.size))) / len(self)

    def loss(self, weights: np.ndarray) -> float:
        return float(self.losses(weights[None])[0])

    def gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the loss and its gradient."""
        weights = self._checked(weights)

        def evaluate(rows: np.ndarray) -> tuple[float, np.ndarray]:
            part = aligned_zeros(len(weights))
            return kernels.loss_and_gradient(self.network, weights, self.table, rows, self.tile, part), part

        loss, gradient = 0.0, np.zeros(len(weights))
        for chunk_loss, chunk_gradient in self._in_chunks(evaluate, 3 * len(weights)):
            loss += chunk_loss
            gradient += chunk_gradient
        return loss / len(self), gradient / len(self)

    def outputs(self, weights: np.ndarray) -> np.ndarray:
        """Return the last layer's sums as outputs by rows, for one set of weights or for each of several."""
        weights = self._checked(weights)
        return np.concatenate(list(self._in_chunks(partial(self._outputs, weights), weights.size)), axis=-1)

    def inputs(self) -> np.ndarray:
        """Return the network's inputs as rows by inputs, with bins, categories and products expanded."""
        inputs, blocks, numbers = self.network.inputs, [], np.arange(len(self))
        columns = np.ascontiguousarray(self.table[self.rows, : self.network.n_columns])
        for part in np.array_split(inputs, -(-len(inputs) // TILE)):
            copier = build_network(part, self.network.n_columns, [len(part)], "tanh")
            weights = np.eye(len(part) + 1, len(part), dtype=np.float32).ravel()
            blocks.append(np.zeros((len(part), len(self))))
            kernels.add_outputs(copier, weights, columns, numbers, new_tile(copier), 1.0, blocks[-1])
        return np.concatenate(blocks).T.copy()

    def jacobian(self, weights: np.ndarray, rows: np.ndarray, mixes: np.ndarray) -> np.ndarray:
        """Return, for each weight and each of `rows`, the derivative of sum(mixes[:, row] * outputs)."""
        padded = np.zeros((self.network.n_outputs, whole_vectors(len(rows))), np.float32)
        padded[:, : len(rows)] = mixes
        out = np.empty((self.network.n_weights, padded.shape[1]), np.float32)
        kernels.jacobian(self.network, self._checked(weights), self.table, rows, self.tile, padded, out)
        return out[:, : len(rows)]

    def curvature(self, weights: np.ndarray, mixes_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Return the Gauss-Newton matrix of the summed loss: J J' over the mixes that the outputs give."""
        weights = self._checked(weights)

        def evaluate(rows: np.ndarray) -> np.ndarray:
            scale, matrix = np.sqrt(self.table[rows, -1]), np.zeros((len(weights), len(weights)))
            for mixes in mixes_of(self._outputs(weights, rows)):
                self.workers.check()
                jacobian = self.jacobian(weights, rows, mixes * scale)
                matrix += jacobian @ jacobian.T
            return matrix

        return np.asarray(sum(self._in_chunks(evaluate, len(weights) * min(1000, max(200, len(weights))))))

    def _outputs(self, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
        out = np.zeros((*weights.shape[:-1], self.network.n_outputs, len(rows)))
        for member in np.ndindex(weights.shape[:-1]):
            kernels.add_outputs(self.network, weights[member], self.table, rows, self.tile, 1.0, out[member])
        return out

    def _checked(self, weights: np.ndarray) -> np.ndarray:
        if weights.shape[-1] != self.network.n_weights:
            raise ValueError(f"The network has {self.network.n_weights} weights; got {weights.shape[-1]}.")
        return np.ascontiguousarray(weights, np.float32)

    def _in_chunks(self, evaluate: Callable[[np.ndarray], Result], row_cost: int) -> Iterator[Result]:
        size = TILE * max(1, CHUNK_MULTIPLICATIONS // (TILE * row_cost))

        def run(first: int) -> Result:
            self.workers.check()
            return evaluate(self.rows[first : first + size])

        pool, starts = self.workers.pool, range(0, len(self.rows), size)
        return pool.map(run, starts) if pool and len(starts) > 1 else map(run, starts)
