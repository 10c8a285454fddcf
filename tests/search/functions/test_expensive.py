"""`minimize` for functions that cost something: workers, ask and tell, early stops and no repeats."""

import gc
import math
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, rosen

from annealnet import Choices, Minimizer, minimize

BOX = [(-3.0, 4.0)] * 3


def rugged(x, lift=0.0):
    return float(np.sum(x * x / 10 - np.cos(3 * x)) + np.sin(x.sum())) + lift


@pytest.mark.parametrize(
    "settings",
    [
        *({"bounds": BOX[:1] * size} for size in (1, 2, 5, 9)),
        *({"bounds": BOX, "method": method} for method in ("sa", "ga", "pso", "de")),
        {"bounds": BOX, "constraints": LinearConstraint([1, 1, 1], 1)},
        {"bounds": BOX * 2, "constraints": LinearConstraint([1] * 6, 1), "integrality": [0, 1] * 3},
    ],
)
def test_eight_workers_are_kept_busy(settings):
    sizes = []

    def counting_map(f, points):
        sizes.append(len(points))
        return map(f, points)

    result = minimize(rugged, workers=counting_map, max_evals=800, seed=0, **settings)
    assert sum(sizes) == result.nfev
    assert sum(sizes) / sum(8 * math.ceil(size / 8) for size in sizes) >= 0.7


def test_descent_in_batches_finds_the_end_of_a_valley():
    assert minimize(rosen, [(-2, 2)] * 4, workers=map, max_evals=1500, seed=0).fun < 1e-10


def test_every_kind_of_workers_gives_the_same_result():
    def run(f=rugged, **settings):
        result = minimize(f, BOX, 2.0, max_evals=120, seed=0, **settings)
        return result.x.tolist(), result.fun, result.nfev

    def elsewhere(x, lift, parent=os.getpid()):  # noqa: B008
        assert os.getpid() != parent
        return float(np.sum(x * x / 10 - np.cos(3 * x)) + np.sin(x.sum())) + lift

    with ThreadPoolExecutor(3) as pool:

        def futures(f, points):  # as from a Dask client
            return [pool.submit(f, x) for x in points]

        assert run(batch=8) == run(workers=pool) == run(workers=futures) == run(elsewhere, workers=2)


def test_an_error_on_a_worker_comes_through():
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 // 0, BOX, workers=2)


@pytest.mark.parametrize("method", ["auto", "sa", "ga", "pso"])
@pytest.mark.parametrize("workers", [1, map])
def test_a_small_grid_gets_each_point_at_most_once(method, workers):
    seen = []
    result = minimize(
        lambda x: seen.append(tuple(x)) or rugged(x),
        [(0, 4)] * 2,
        method=method,
        integrality=True,
        workers=workers,
        seed=0,
    )
    assert len(seen) == len(set(seen)) == result.nfev <= 25 and result.success
    assert (result.reason == "exhausted") == (len(seen) == 25)


def test_a_grid_within_the_budget_is_searched_to_the_last_point():
    result = minimize(lambda x: 1.0 * (x != [7, 31]).any(), [(1, 40)] * 2, integrality=True, seed=0)
    assert (result.reason, result.nfev, result.fun) == ("exhausted", 1600, 0)


@pytest.mark.parametrize("method", ["auto", "sa", "pso"])
def test_patience_and_tol_stop_a_run_that_no_longer_gains(method):
    patient = minimize(rugged, BOX, method=method, patience=60, seed=0)
    assert patient.reason == "stalled" and patient.nfev == patient.history[-1].nfev + 60
    loose = minimize(rugged, BOX, method=method, tol=1e9, seed=0)
    assert (loose.reason, loose.success, loose.nfev) == ("stalled", True, 301)


def finish(search, f=rugged, until=math.inf):
    points = []
    while not search.done and len(points) < until:
        points += search.ask().tolist()
        search.tell([f(x) for x in search.ask()])
    return points


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize(
    "settings", [{}, {"method": "ga", "population": 9}, {"constraints": LinearConstraint([1, 1, 1], 1)}]
)
def test_ask_and_tell_take_the_path_of_minimize_even_if_saved_on_the_way(batch, settings):
    expected = []
    result = minimize(
        lambda x: expected.append(x.tolist()) or rugged(x),
        BOX,
        max_evals=300,
        batch=batch,
        seed=0,
        **settings,
    )
    search, points = Minimizer(BOX, max_evals=300, batch=batch, seed=0, **settings), []
    while not search.done:
        assert 1 <= len(search.ask()) <= batch
        points += finish(search, until=70)
        search = pickle.loads(pickle.dumps(search))
        assert search.result.nfev == len(points)
    assert points == expected
    assert (search.result.fun, search.result.reason) == (result.fun, result.reason)


def test_a_saved_search_that_cannot_be_repeated_loses_nothing():
    search = Minimizer(BOX, max_evals=200, batch=4, seed=0)
    points = finish(search, until=90)
    best = search.result.fun
    search.__getstate__().seed = 1  # as another version or processor would, this changes the path
    for _ in range(2):
        search = pickle.loads(pickle.dumps(search))
        assert search.result.fun <= best and search.result.nfev == len(points)
        points += finish(search, until=60)
    assert search.done and len(points) == len(set(map(tuple, points))) == 200


def test_mistakes_in_telling_are_named_and_lose_nothing():
    search = Minimizer([Choices(["a", "b"]), (0, 1)], batch=4)
    asked = search.ask()
    with pytest.raises(ValueError, match="before the first tell"):
        _ = search.result
    with pytest.raises(ValueError, match="Expected 4 values"):
        search.tell([1, 2])
    search.tell([3, np.nan, 1, 2])
    assert search.result.x.tolist() == asked[2].tolist() and search.result.reason == "running"
    with pytest.raises(ValueError, match="population"):
        Minimizer(BOX, method="ga", population=1)


def test_an_abandoned_search_leaves_no_thread():
    before = set(threading.enumerate())
    search = Minimizer(BOX)
    [thread] = set(threading.enumerate()) - before
    del search
    gc.collect()
    thread.join(30)
    assert not thread.is_alive()


@pytest.mark.parametrize("method", ["auto", "sa", "cauchy"])
def test_a_time_limit_is_refused_rather_than_ignored(method):
    with pytest.raises(TypeError, match="no setting 'max_time'"):
        Minimizer([(0, 1)], method=method, max_time=1)
