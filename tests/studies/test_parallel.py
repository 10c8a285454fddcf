import os
import pickle
import signal

import joblib
import pandas as pd
import pytest

from annealnet import NetRegressor, compare
from annealnet.control import StopSignal
from annealnet.studies.scoring import parallel

SMALL = {"methods": ["ga-bp"], "budget": 600, "folds": 4, "repeats": 2, "hidden": 4}


def test_a_dask_cluster_gives_the_local_result_even_when_a_worker_is_killed(curve, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = compare(*curve, **SMALL)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        victims = [next(iter(cluster.workers.values())).pid]

        def kill_one(fraction):
            if fraction > 0.2 and victims:
                os.kill(victims.pop(), getattr(signal, "SIGKILL", signal.SIGTERM))

        remote = compare(*curve, scheduler=cluster.scheduler_address, progress=kill_one, **SMALL)
        assert cluster.scheduler.n_tasks >= remote.fold_scores.size
    assert not victims
    pd.testing.assert_frame_equal(remote.fold_scores, local.fold_scores, check_exact=True)


def test_local_processes_give_the_result_of_threads(curve, monkeypatch):
    on_threads = compare(*curve, n_jobs=1, **SMALL)
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0)
    on_processes = compare(*curve, n_jobs=2, **SMALL)
    pd.testing.assert_frame_equal(on_processes.fold_scores, on_threads.fold_scores, check_exact=True)
    process_ids = {}
    parallel.run_locally(dict.fromkeys("ab", os.getpid), 2, StopSignal(), process_ids.__setitem__, 1)
    assert process_ids["a"] == os.getpid() != process_ids["b"]


def test_sending_a_run_home_trains_nothing_more(curve, monkeypatch):
    run = compare(*curve, n_jobs=1, **SMALL).trials["ga-bp"].runs[0]
    monkeypatch.setattr(NetRegressor, "fit_dataset", lambda *_: pytest.fail("it was refitted for intervals"))
    assert pickle.loads(pickle.dumps(run)).model.is_fitted


def test_the_runs_of_a_lost_local_worker_are_made_again(monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_PROCESSES", 0)
    home, results = os.getpid(), {}
    tasks = dict.fromkeys("abcd", lambda: os.getpid() == home or os._exit(1))
    parallel.run_locally(tasks, 2, StopSignal(), results.__setitem__, 1)
    assert results == dict.fromkeys("abcd", True)


def test_the_multiprocessing_backend_serves_too():
    process_ids = {}
    with joblib.parallel_config(backend="multiprocessing"):
        parallel.run_all({"a": os.getpid}, 2, StopSignal(), process_ids.__setitem__)
    assert process_ids["a"] != os.getpid()
