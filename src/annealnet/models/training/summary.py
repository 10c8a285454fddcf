"""Plain records of a fit: its history, and the settings that it ended up with."""

from typing import Any

import numpy as np

from annealnet.models.training.fitting import Fit
from annealnet.network.methods import with_solver
from annealnet.network.run import Record
from annealnet.network.stages.backprop import default_solver
from annealnet.network.stages.stored import to_plain


def history_of(fit: Fit) -> dict[str, np.ndarray]:
    histories = [history for trained in fit.trained for history in trained.histories]
    columns = zip(*(record for history in histories for record in history), strict=True)
    network = np.repeat(np.arange(len(histories)), [len(history) for history in histories])
    return {"network": network, **dict(zip(Record._fields, map(np.array, columns), strict=True))}


def describe_fit(fit: Fit, sizes_tried: dict[int, float]) -> dict[str, Any]:
    """Return what a methods paragraph needs. The top level describes the design with the largest share."""
    designs = []
    for trained, share in zip(fit.trained, fit.shares.tolist(), strict=True):
        design, solver = trained.design, default_solver(trained.network, len(trained.folds[0].train))
        designs.append(
            {
                "hidden": list(design.hidden),
                "activation": design.activation,
                "scaling": design.scaling,
                "bins": design.bins,
                "stages": to_plain(with_solver(design.stages, solver)),
                "n_networks": len(trained.folds),
                "quadratic": design.quadratic,
                "draws": len(trained.draws[0].weights) if trained.draws else 0,
                "share": share,
            }
        )
    main = {name: value for name, value in designs[int(fit.shares.argmax())].items() if name != "share"}
    fold = fit.trained[0].folds[0]
    counts = {
        "n_networks": sum(len(trained.folds) for trained in fit.trained),
        "validation_rows": len(fold.test),
    }
    tried = {"sizes_tried": [list(pair) for pair in sorted(sizes_tried.items())]} if sizes_tried else {}
    return {**main, **counts, **tried, "designs": designs}
