"""QUBO beside dwave-samplers and OpenJij, and QAP beside SciPy: python benchmarks/quadratic.py DATA [PART]

Every solver has one thread. Our times include reading the matrix; the peers get their model for free.
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import cpu_timed, one_core, print_table
from scipy import sparse
from scipy.optimize import quadratic_assignment
from scipy.spatial.distance import cdist

from annealnet import solve_qap, solve_qubo

DATA = Path(sys.argv[1])
READS, SEEDS = 10, range(3)
BEST_KNOWN = {"nug30": 6124, "tai50a": 4_938_796, "tai50b": 458_821_517}


def cut_qubo(weights):
    """Minus the cut, given each edge once."""
    both_ways = sparse.csr_array(weights + weights.T)
    return both_ways - sparse.diags_array(both_ways.sum(axis=1))


def gset(name):
    header, *lines = (DATA / "gset" / f"{name}.txt").read_text().splitlines()
    (a, b, weights), n = np.loadtxt(lines, dtype=int).T, int(header.split()[0])
    return cut_qubo(sparse.coo_array((weights.astype(float), (a - 1, b - 1)), (n, n)))


def torus(shape, draw):
    sites = np.arange(np.prod(shape)).reshape(shape)
    others = np.concatenate([np.roll(sites, 1, axis).ravel() for axis in range(len(shape))])
    return cut_qubo(sparse.coo_array((draw(len(others)), (np.tile(sites.ravel(), len(shape)), others))))


def assignment_qubo(n, rng):
    """A random assignment with pair costs, and penalties for each row and column that has not one 1."""
    same, every = np.eye(n), np.ones((n, n))
    costs = np.kron(np.triu(rng.integers(5, size=(n, n)), 1), rng.integers(5, size=(n, n)) * (1 - same))
    return costs + 3 * n * (np.kron(same, every) + np.kron(every, same) - 4 * np.eye(n * n))


def qubos():
    rng = np.random.default_rng(2027)
    yield from (
        (f"{name}, {kind}", gset(name))
        for name, kind in [("G1", "sparse"), ("G22", "sparse"), ("G55", "sparse"), ("G11", "toroidal")]
    )
    yield "Torus 70², Gaussian", torus((70, 70), lambda size: rng.normal(size=size))
    yield "Torus 16³, ±1", torus((16, 16, 16), lambda size: rng.choice([-1.0, 1.0], size))
    yield (
        "Sparse 3,000, integers",
        sparse.triu(
            sparse.random_array(
                (3000, 3000), density=0.01, rng=rng, data_sampler=lambda size: rng.integers(-100, 101, size)
            )
        ).tocsr(),
    )
    yield "Dense 200, Gaussian", np.triu(rng.normal(size=(200, 200)))
    yield "Dense 800, integers", np.triu(rng.integers(-100, 101, (800, 800))).astype(float)
    yield "Dense cut 600, ±1", cut_qubo(np.triu(rng.choice([-1.0, 1.0], (600, 600)), 1)).toarray()
    yield "Assignment 20², penalties", assignment_qubo(20, rng)


def qubo():
    import dimod
    import openjij
    from dwave.samplers import SimulatedAnnealingSampler

    rows = []
    for name, Q in qubos():
        entries = sparse.coo_array(Q)
        pairs = zip(entries.row.tolist(), entries.col.tolist(), strict=True)
        bqm = dimod.BQM.from_qubo(dict(zip(pairs, entries.data.tolist(), strict=True)))
        dwave, seconds = cpu_timed(SimulatedAnnealingSampler().sample, bqm, num_reads=READS, seed=0)
        is_sparse = sparse.issparse(Q)
        jij, jij_seconds = cpu_timed(openjij.SASampler().sample, bqm, num_reads=READS, sparse=is_sparse)
        solve_qubo(Q, max_steps=1)
        limit = 0.2 * seconds  # the closing descent and the result come after the limit
        apart = [cpu_timed(solve_qubo, Q, reads=READS, max_time=limit, seed=seed) for seed in SEEDS]
        together = [cpu_timed(solve_qubo, Q, max_time=limit, seed=seed) for seed in SEEDS]
        energies = [
            jij.record.energy.mean(),
            dwave.record.energy.mean(),
            np.mean([result.energies for result, _ in apart]),
            dwave.first.energy,
            np.mean([result.energy for result, _ in together]),
        ]
        ours = max(np.mean([took for _, took in runs]) for runs in (apart, together))
        times = [f"{jij_seconds:.2f}", f"{seconds:.2f}", f"{ours / seconds:.2f}"]
        rows.append([name, *(f"{energy:,.1f}" for energy in energies), *times])
    header = ["OpenJij, mean", "dwave, mean", "annealnet, mean", "dwave, best", "annealnet, one read"]
    print_table(["Energy", *header, "OpenJij, s", "dwave, s", "Our share of dwave's time"], rows)


def qaps():
    for name in BEST_KNOWN:
        n, *numbers = map(int, (DATA / "qaplib" / f"{name}.txt").read_text().split())
        yield name, *np.reshape(numbers, (2, n, n)).astype(float)
    rng = np.random.default_rng(2027)
    grid = np.argwhere(np.ones((10, 15)))
    flow = np.triu(rng.integers(10, size=(150, 150)) * (rng.random((150, 150)) < 0.3), 1)
    yield "Grid 150", flow + flow.T, cdist(grid, grid, "cityblock")
    yield "Asymmetric 80, floats", rng.exponential(size=(80, 80)) ** 2, rng.random((80, 80))
    yield "Uniform 300", *rng.integers(10, size=(2, 300, 300)).astype(float)


def scipy_with_restarts(flow, distance, method, seconds):
    rng, best, started = np.random.default_rng(0), np.inf, time.process_time()
    options = {"rng": rng, "P0": "randomized"} if method == "faq" else {"rng": rng}
    while time.process_time() - started < seconds:
        best = min(best, quadratic_assignment(flow, distance, method, options).fun)
    return best


def qap():
    rows = []
    for name, flow, distance in qaps():
        methods = ["faq", "2opt"] if len(flow) <= 50 else ["faq"]  # one 2opt descent would overrun
        theirs = [scipy_with_restarts(flow, distance, method, 2) for method in methods]
        default = [solve_qap(flow, distance, seed=seed).cost for seed in range(5)]
        ours = [solve_qap(flow, distance, max_time=2, seed=seed).cost for seed in range(5)]
        best = BEST_KNOWN.get(name, min(*theirs, *default, *ours))
        cells = [
            f"{100 * (cost / best - 1):.2f}%"
            for cost in (min(theirs), np.mean(ours), max(ours), np.mean(default))
        ]
        rows.append([name, *cells])
    print_table(["Excess", "SciPy, 2 s", "annealnet, 2 s", "Its worst seed", "With no limit given"], rows)


if __name__ == "__main__":
    with one_core():
        for part in (qubo, qap):
            if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
                part()
