"""What the benchmarks share: the data folder, the protocol's folds, timing and Markdown tables."""

import os
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

NETWORKS = {"iris": 8, "vehicle": 16, "satimage": 32, "letter": 64}  # hidden units, for timing


def table_names(data):
    return list(pd.read_csv(Path(data, "tables", "index.csv"))["name"])


def load_table(data, name):
    """Return the features, the target and whether the task is classification."""
    task = pd.read_csv(Path(data, "tables", "index.csv"), index_col="name").loc[name, "task"]
    table = pd.read_csv(Path(data, "tables", f"{name}.csv"))
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy(), task == "classification"


def protocol_folds(X, y, classify):
    """Five shuffled folds up to 2,500 rows; above that, the first alone."""
    splitter = (StratifiedKFold if classify else KFold)(5, shuffle=True, random_state=0)
    folds = list(splitter.split(X, y))
    return folds if len(X) <= 2500 else folds[:1]


def scaled_split(data, name):
    """Return X, X_test, y, y_test of a classification table: z-scores, class numbers, a fifth held out."""
    X, y, _ = load_table(data, name)
    y = np.unique(y, return_inverse=True)[1]
    X, X_test, y, y_test = train_test_split(X.to_numpy(float), y, test_size=0.2, random_state=0, stratify=y)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), scaler.transform(X_test), y, y_test


@contextmanager
def one_core():
    """Hold BLAS to one thread and, on Linux, any threads that start to one core."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with threadpool_limits(1):
        yield


def cpu_timed(function, *args, **settings):
    """Return the result of one call, and its CPU seconds."""
    start = time.process_time()
    return function(*args, **settings), time.process_time() - start


def best_time(function, seconds=0.5, at_least=2):
    """The shortest wall time of calls repeated for about `seconds`."""
    times, start = [], time.perf_counter()
    while len(times) < at_least or time.perf_counter() - start < seconds:
        before = time.perf_counter()
        function()
        times.append(time.perf_counter() - before)
    return min(times)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(np.asarray(values, dtype=float)))))


def print_table(header, rows):
    def line(cells):
        return (
            "| "
            + " | ".join(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in cells)
            + " |"
        )

    print("\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)]) + "\n", flush=True)
