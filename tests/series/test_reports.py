import numpy as np
import pandas as pd
import pytest

from annealnet import fit_table, optimize, predict_table


@pytest.fixture(scope="module")
def fit(sales):
    return fit_table(sales, horizon=6, lags=2, method="bp", hidden=3, n_jobs=1)


def test_every_output_says_how_far_ahead_its_scores_are(fit):
    facts = fit.to_dict()
    assert (facts["horizon"], facts["lags"], facts["seasons"]) == (6, [1, 2], [12])
    assert "These scores are 6 steps ahead." in facts["verdict"]
    by_step = pd.DataFrame(facts["scores_by_step"]).set_index(["method", "step"])["rmse"]
    assert by_step["network", 6] == pytest.approx(facts["scores"]["rmse"])
    assert by_step["seasonal-naive", 6] == pytest.approx(facts["baselines"]["seasonal-naive"]["rmse"])


def test_the_figure_shows_what_predict_gives(fit, sales):
    chart = fit.evaluation.charts["forecast"]
    expected = predict_table(fit.model, sales, ahead=6, interval=0.9)[108:]
    assert chart.numbers.index[-6:].tolist() == expected["month"].tolist()
    np.testing.assert_allclose(chart.numbers[["forecast", "low", "high"]][-6:], expected.iloc[:, :3])
    assert "90% interval" in [text.get_text() for text in chart.plot().get_legend().get_texts()]
    assert fit.evaluation.charts["steps"].numbers.shape == (6, 4)


def test_the_best_inputs_are_sought_in_the_targets_own_units(fit):
    fixed = {"sales[t-1]": 200, "sales[t-2]": 200}
    months = pd.DataFrame({"month [month]": np.arange(1, 13), "month [weekday]": 3} | fixed)
    fixed |= {name: 3 for name in fit.model.schema_.names if name.endswith("[weekday]")}
    optimum = optimize(fit.model, maximize="sales", fix=fixed)
    assert optimum.outputs["sales"] == pytest.approx(fit.model.predict(months).max(), rel=1e-3)


def test_the_past_is_not_a_setting(fit):
    optimum = optimize(fit.model, maximize="sales", bounds={"sales[t-2]": (150, 160)})
    medians = {own.name: own.fill for own in fit.model.columns_}
    assert optimum.inputs["sales[t-1]"] == pytest.approx(medians["sales[t-1]"])
    assert 150 <= optimum.inputs["sales[t-2]"] <= 160
    assert optimum.notes[-1].endswith("held at their medians: sales[t-1].")
