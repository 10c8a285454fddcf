"""Do the hybrids beat backpropagation? `compare`, at its defaults, on public tables and rugged problems.

Large tables are cut to 1,000 random rows, so that the whole run takes minutes.
"""

import itertools
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from common import geometric_mean, load_table, print_table, table_names

from annealnet import compare
from annealnet.network.methods import METHODS
from annealnet.studies.reports.names import label

MOST_ROWS = 1000
COLUMNS = ["bp", "sa-bp", "ga-bp", "pso-bp", "control", "multi-start-bp", "linear", "boosting"]


def methods():
    """The four methods, and a control: GA-BP with neither crossover nor mutation."""
    [rounds] = METHODS["ga-bp"]
    search, backprop = rounds.stages
    control = replace(rounds, stages=[replace(search, crossover_rate=0, mutation_rate=0), backprop])
    return {name: name for name in COLUMNS[:4]} | {"control": [control]}


def parity(bits):
    X = np.array(list(itertools.product([0, 1], repeat=bits)))
    return X, X.sum(axis=1) % 2, True


def two_spirals(turns, points=250):
    angles = np.linspace(0.5, 2 * np.pi * turns, points)
    arm = np.column_stack([angles * np.cos(angles), angles * np.sin(angles)])
    return np.vstack([arm, -arm]), np.repeat([0, 1], points), True


def rugged_problems():
    yield from ((f"parity, {bits} bits", parity(bits)) for bits in (7, 8, 9))
    yield from ((f"two spirals, {turns} turns", two_spirals(turns)) for turns in (2, 3))


def public_tables(data):
    for name in table_names(data):
        X, y, classify = load_table(data, name)
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:MOST_ROWS])
        yield name, (X.iloc[rows], y[rows], classify)


def errors_of(result, training=False):
    scores = pd.DataFrame({name: result.trials[name].scores(training) for name in COLUMNS}).T
    return 1 - scores["accuracy"] if result.data.classifies else scores["rmse"]


def ratio(results, name, reference, training=False):
    """The geometric mean of the error ratio, with 0.01 added to misclassification rates."""
    errors = [errors_of(result, training) + 0.01 * result.data.classifies for result in results]
    return f"{geometric_mean([error[name] / error[reference] for error in errors]):.3f}"


def record(results, name, reference):
    """On how many problems `compare --reference` finds the method better, and worse."""
    better = worse = 0
    for result in results:
        tests, errors = replace(result, reference=reference).tests, errors_of(result)
        pair = tests[["first", "second"]].isin([name, reference]).all(axis=1)
        if tests["detectable"][pair].any():
            better += errors[name] < errors[reference]
            worse += errors[name] > errors[reference]
    return f"{better} / {worse}"


def study(title, problems):
    results = {
        name: compare(X, y, methods(), task="classification" if classify else "regression")
        for name, (X, y, classify) in problems
    }
    print_table([title, *map(label, COLUMNS)], [[name, *errors_of(own)] for name, own in results.items()])
    header = ["Error over BP's", "On training rows", "Wins / losses", "Over multi-start's", "Wins / losses"]
    every = list(results.values())
    rows = [
        [
            label(name),
            *(ratio(every, name, "bp"), ratio(every, name, "bp", training=True), record(every, name, "bp")),
            *(ratio(every, name, "multi-start-bp"), record(every, name, "multi-start-bp")),
        ]
        for name in COLUMNS[1:]
    ]
    print_table([title, *header], rows)


if __name__ == "__main__":
    study("Rugged problems", rugged_problems())
    study("Tables", public_tables(sys.argv[1]))
