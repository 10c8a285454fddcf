"""Test rows and targets that lie elsewhere, through `fit_table` and `predict_table`."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from annealnet import fit_table, predict_table
from annealnet.tables import OptionNeeded

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (48, 3)).round(2), columns=["a", "b", "c"])
Y = (X @ [3, 1, -2]).rename("y")
QUICK = {"method": "bp", "hidden": 3, "n_jobs": 1}


def test_a_block_below_the_table_is_the_test_set(tmp_path):
    runs = X.assign(y=Y)
    with pd.ExcelWriter(path := tmp_path / "runs.xlsx") as book:
        runs[:5].to_excel(book, sheet_name="other", index=False)
        runs[:40].to_excel(book, sheet_name="runs", index=False)
        runs[40:].to_excel(book, sheet_name="runs", index=False, startrow=43)
    facts = fit_table(path, sheet="runs", test_range="A45:D52", **QUICK).to_dict()
    assert (facts["rows"], facts["test_rows"]) == (40, 8)
    assert facts["scores"]["r2"] > 0.9
    with pytest.raises(OptionNeeded) as stop:
        fit_table(path, sheet="runs", test_range="K1:M9")
    assert (stop.value.option, stop.value.choices) == ("test_range", ("A1:D41", "A44:D52"))


def test_four_files_of_inputs_and_targets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, part in {"X": X[:40], "y": Y[:40], "X2": X[40:], "y2": Y[40:]}.items():
        part.to_csv(f"{name}.csv", index=False, header=False)
    result = fit_table("X.csv", targets_from="y.csv", test="X2.csv", test_targets_from="y2.csv", **QUICK)
    assert result.scores["r2"] > 0.9
    with pytest.raises(ValueError, match="also an input"):
        fit_table("X.csv", targets_from="y.csv", out="y.csv")


def test_a_saved_model_turns_a_square_matrix_as_in_training(tmp_path):
    savemat(path := tmp_path / "a.mat", {"P": X.to_numpy().T, "T": Y.to_numpy(), "new": X.to_numpy()[:3].T})
    fit_table(path, sheet="P,T", folds=0, out=tmp_path / "model", **QUICK)
    np.testing.assert_allclose(predict_table(tmp_path / "model", path, sheet="new").iloc[:, 0], Y[:3], atol=1)


def test_predictions_can_stand_beside_the_tables_own_columns(tmp_path):
    heat = np.arange(60.0, 140, 4)
    table = pd.DataFrame({"sample id": [f"{at:03}" for at in range(20)], "heat": heat, "y": np.sqrt(heat)})
    table.to_csv(path := tmp_path / "runs.csv", index=False)
    model = fit_table(path, method="bp", hidden=2, folds=0).model
    beside = predict_table(model, path, with_table=True)
    assert list(beside)[:4] == ["sample id", "heat", "y (given)", "y"]
    assert beside["sample id"].tolist() == table["sample id"].tolist()
    assert beside["y"].equals(predict_table(model, path)["y"])


def test_sheets_with_commas_in_their_names_are_paired(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name, table in {"Jan": X[["a"]], "Jan, 2024": X, "Feb, 2024": Y}.items():
            table.to_excel(book, sheet_name=name, index=False)
    table = fit_table(path, sheet="Jan, 2024, Feb, 2024", folds=0, **QUICK).table
    assert (list(table.X), table.targets) == (["a", "b", "c"], ["y"])
