"""A whole short swarm fit beside JAX's bare evaluations of the same networks, on the digits."""

import jax
import jax.numpy as jnp
import numpy as np
from common import cpu_timed, one_core, print_table
from sklearn.datasets import load_digits

from annealnet import NetClassifier, Swarm

ROWS, POPULATION, GENERATIONS = 1500, 50, 10


def jax_evaluations(X, y, hidden):
    """Return a function that scores a population once for each generation, and does nothing else."""
    rng, X, y = np.random.default_rng(0), jnp.asarray(X / 16, "float32"), jax.nn.one_hot(y, 10)
    shapes = [(X.shape[1], hidden), (hidden,), (hidden, 10), (10,)]
    population = [jnp.asarray(rng.normal(0, 0.2, (POPULATION, *shape)), "float32") for shape in shapes]

    def loss(weights, X, y):
        first, bias, second, offset = weights
        return -(y * jax.nn.log_softmax(jnp.tanh(X @ first + bias) @ second + offset)).sum(axis=1).mean()

    losses = jax.jit(jax.vmap(loss, (0, None, None)))
    return lambda: [losses(population, X, y).block_until_ready() for _ in range(GENERATIONS)]


def least_cpu_time(function):
    return min(cpu_timed(function)[1] for _ in range(8))


def row(X, y, hidden):
    swarm = Swarm(population=POPULATION, generations=GENERATIONS, sample=None)
    model = NetClassifier(
        [swarm], hidden=hidden, activation="tanh", validation_fraction=0, n_jobs=1, random_state=0
    )
    ours, theirs = least_cpu_time(lambda: model.fit(X, y)), least_cpu_time(jax_evaluations(X, y, hidden))
    return hidden, ours, theirs, theirs / ours


if __name__ == "__main__":
    X, y = (part[:ROWS] for part in load_digits(return_X_y=True))
    with one_core():
        print_table(
            ["Hidden units", "Whole fit, s", "JAX, s", "Speed-up"], [row(X, y, hidden) for hidden in (10, 32)]
        )
