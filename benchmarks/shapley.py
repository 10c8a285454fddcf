"""`shap_values` against shap's KernelExplainer: the same model, rows and background, on one core.

KernelExplainer gets an array of numbers, which is the fastest way to call the model, and `l1_reg=False`,
since by default it sets all but ten values to zero. Errors are against all coalitions, or a large sample.
"""

import logging
import sys

import numpy as np
import shap
from common import cpu_timed, load_table, one_core, print_table

from annealnet import NetClassifier, NetRegressor
from annealnet.studies import shap_values

ROWS, BACKGROUND = 3, 50
TABLES = ["concrete", "wine", "ionosphere"]


def contest(model, classify, rows, background):
    def ours(samples=None):
        output = model.classes_[0] if classify else None
        return cpu_timed(
            lambda: np.asarray(shap_values(model, rows, background, output=output, samples=samples))
        )

    def error(values):
        return np.sqrt(np.mean((values - truth) ** 2) / np.mean(truth**2))

    predict = (lambda X: model.predict_proba(X)[:, 0]) if classify else model.predict
    peer = shap.KernelExplainer(predict, background)
    peer.shap_values(rows[:1], nsamples=50, l1_reg=False, silent=True)
    truth = ours(8192)[0]
    theirs, their_seconds = cpu_timed(lambda: np.asarray(peer.shap_values(rows, l1_reg=False, silent=True)))
    default, default_seconds = ours()
    samples = 4 * rows.shape[1] if error(theirs) > 1e-5 else 8192
    while error((matched := ours(samples))[0]) > max(error(theirs), 1e-5):
        samples = int(1.4 * samples)
    errors = [f"{error(values):.2%}" for values in (theirs, default)]
    speeds = [f"{their_seconds / seconds:.1f}×" for seconds in (default_seconds, matched[1])]
    return [f"{1000 * their_seconds / ROWS:.0f}", *errors, *speeds]


if __name__ == "__main__":
    logging.getLogger("shap").setLevel(logging.ERROR)
    np.random.seed(0)  # noqa: NPY002, as KernelExplainer draws from it
    lines = []
    with one_core():
        for name in sys.argv[2:] or TABLES:
            X, y, classify = load_table(sys.argv[1], name)
            X = X.to_numpy(float)
            picked = X[np.random.default_rng(0).permutation(len(X))]
            for method in ("bp", "auto"):
                model = (NetClassifier if classify else NetRegressor)(method, random_state=0, n_jobs=1).fit(
                    X, y
                )
                found = contest(model, classify, picked[:ROWS], picked[ROWS : ROWS + BACKGROUND])
                lines.append([name, X.shape[1], method, *found])
                print(*lines[-1], file=sys.stderr)
    header = [
        "Table",
        "Inputs",
        "Model",
        "Its ms a row",
        "Its error",
        "Our error",
        "Speed",
        "Speed at its error",
    ]
    print_table(header, lines)
