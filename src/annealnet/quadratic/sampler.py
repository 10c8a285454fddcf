"""A sampler for D-Wave's dimod package, which must be installed: `pip install "annealnet[dimod]"`."""

from functools import partial
from typing import Any

import dimod
from scipy import sparse

from annealnet.quadratic.qubo import solve_ising, solve_qubo
from annealnet.search.population import Seed


class AnnealnetSampler(dimod.Sampler):
    """Anneals binary quadratic models, in place of `dwave.samplers.SimulatedAnnealingSampler`.

    Example:
        >>> AnnealnetSampler().sample_ising({"a": 1}, {("a", "b"): 1}, num_reads=10).first.energy
        np.float64(-2.0)
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        return {name: [] for name in ("num_reads", "num_sweeps", "max_time", "seed", "n_jobs")}

    @property
    def properties(self) -> dict[str, Any]:
        return {}

    def sample(
        self,
        bqm: dimod.BinaryQuadraticModel,
        *,
        num_reads: int | None = None,
        num_sweeps: int | None = None,
        max_time: float | None = None,
        seed: Seed = None,
        n_jobs: int | None = 1,
        **others: Any,
    ) -> dimod.SampleSet:
        """Return low-energy samples of a model, best first.

        Args:
            bqm: The model, of either kind of variable.
            num_reads, num_sweeps: `reads` and `max_steps` of `solve_qubo`.
            max_time, seed, n_jobs: As for `solve_qubo`.
            **others: Ignored with a warning, as dimod asks.

        Raises:
            KeyboardInterrupt: On Ctrl-C, since a composite that called would otherwise carry on.
        """
        self.remove_unknown_kwargs(**others)
        labels, n = list(bqm.variables), bqm.num_variables
        biases, (rows, columns, values), *_ = bqm.to_numpy_vectors(labels)
        biases = biases.astype(float)
        couplings = sparse.coo_array((values.astype(float), (rows, columns)), (n, n))
        if bqm.vartype is dimod.SPIN:
            solve = partial(solve_ising, biases, couplings)
        else:
            solve = partial(solve_qubo, couplings + sparse.diags_array(biases, shape=(n, n)))
        reads = 1 if num_reads is None else num_reads
        result = solve(reads=reads, max_time=max_time, max_steps=num_sweeps, seed=seed, n_jobs=n_jobs)
        if result.reason == "interrupted":
            raise KeyboardInterrupt
        return dimod.SampleSet.from_samples(
            (result.states.astype("int8"), labels),
            bqm.vartype,
            energy=result.energies + float(bqm.offset),
            info={"reason": result.reason, "seconds": result.seconds},
        )
