import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from annealnet import NetRegressor, fit_table, load, predict_table
from annealnet.cli.main import app
from annealnet.models.exports import export
from annealnet.studies import evaluate, forecast
from annealnet.workflow.exploring import explore, setting_of

QUICK = {"method": "bp", "hidden": 3, "n_jobs": 1}


def relative_errors(predictions, sales):
    return np.abs(predictions["sales"].to_numpy()[-12:] / sales["sales"].to_numpy()[-12:] - 1)


@pytest.fixture(scope="module")
def saved(sales, tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "sales.safetensors"
    fit_table(sales[:96], horizon=12, effort="quick", out=path, n_jobs=1)
    return path


def test_the_default_follows_growth_and_season(saved, sales):
    predictions = predict_table(saved, sales[:96], ahead=12, interval=0.9)
    assert list(predictions) == ["sales", "sales low", "sales high", "month", "outside training range"]
    assert predictions["month"].tolist() == sales["month"].tolist()
    assert relative_errors(predictions, sales).mean() < 0.015
    inside = sales["sales"].between(predictions["sales low"], predictions["sales high"])
    assert inside[96:].sum() >= 9
    assert (predictions["sales high"] / predictions["sales low"])[96:].max() < 1.15


def test_every_way_to_predict_agrees(saved, sales):
    model, table = load(saved), predict_table(saved, sales, interval=0.8)
    np.testing.assert_allclose(model.predict(sales), table["sales"], rtol=1e-5)
    np.testing.assert_allclose(model.predict(sales[::-1])[::-1], table["sales"], rtol=1e-5)
    np.testing.assert_allclose(model.predict_interval(sales, 0.8)[1], table["sales high"], rtol=1e-5)
    expected = predict_table(saved, sales, ahead=5)
    for X, y in [(sales[["month"]], sales["sales"]), (None, sales.set_index("month")["sales"])]:
        pd.testing.assert_frame_equal(forecast(model, X, y, ahead=5), expected)


def test_the_smoothers_never_see_the_row_that_they_predict(saved, sales):
    changed = sales.assign(sales=sales["sales"].mask(sales.index >= 60, 1.0))
    before, after = (load(saved).predict(own) for own in (sales, changed))
    np.testing.assert_array_equal(before[:61], after[:61])


def test_a_long_forecast_stays_finite_and_its_bounds_widen(saved, sales):
    table = predict_table(saved, sales, ahead=2000, interval=0.9)[108:]
    assert np.isfinite(table.iloc[:, :3]).all(axis=None)
    assert (table["sales high"] / table["sales"]).round(4).is_monotonic_increasing


def test_an_export_that_would_lack_the_smoothers_is_refused(saved, tmp_path):
    with pytest.raises(ValueError, match="whole past"):
        export(load(saved), tmp_path / "model.py")


def test_other_steps_than_in_training_are_refused(saved, sales):
    with pytest.raises(ValueError, match="do not keep the steps of month"):
        predict_table(saved, sales.assign(month=pd.date_range("2020-01-01", periods=108)))


def test_three_lags_and_a_date_are_enough_and_the_command_prints_dates(sales, tmp_path):
    sales[:96].to_csv(path := tmp_path / "sales.csv", index=False)
    fit_table(path, lags=3, out=tmp_path / "model", **QUICK)
    command = ["predict", str(tmp_path / "model"), str(path), "--ahead", "12"]
    text = CliRunner().invoke(app, command, catch_exceptions=False).stdout
    predictions = pd.read_csv(io.StringIO(text))
    assert predictions["month"][95:98].tolist() == ["2022-12-01", "2023-01-01", "2023-02-01"]
    assert relative_errors(predictions, sales).mean() < 0.04
    predict_table(tmp_path / "model", path, ahead=1, out=tmp_path / "out.xlsx")
    assert pd.read_excel(tmp_path / "out.xlsx", engine="calamine")["month"].iloc[-1] == pd.Timestamp(
        "2023-01-01"
    )


def test_missing_months_are_gaps_and_not_steps(sales):
    missing = sales.drop(index=range(30, 37))
    blank = sales.assign(sales=missing["sales"])
    fit = fit_table(missing, lags=3, **QUICK)
    assert "month skips 7 steps" in fit.notes[0]
    assert len(fit.table) == 108 - 7 - 2 * 3
    assert fit.scores == fit_table(blank, lags=3, **QUICK).scores
    expected = predict_table(fit.model, blank)["sales"][missing.index]
    np.testing.assert_array_equal(predict_table(fit.model, missing)["sales"], expected)


@pytest.mark.parametrize("options", [{"lags": 2}, {"horizon": 2}])
def test_a_column_of_years_gives_the_order_the_gaps_and_the_years_ahead(options):
    years = np.r_[1990:2005, 2008:2024][::-1]
    table = pd.DataFrame({"Year": years, "crop": 3.0 * (years - 1980) + np.sin(years) / 10})
    fit = fit_table(table, folds=0, **options, **QUICK)
    assert len(fit.table) == len(table) - 2 * 2
    ahead = predict_table(fit.model, table, ahead=2).tail(2)
    assert ahead["Year"].tolist() == [2024, 2025]
    np.testing.assert_allclose(ahead["crop"], [132, 135], atol=1)


def test_holidays_among_trading_days_cost_no_rows():
    days = pd.bdate_range("2023-01-02", periods=300).delete(slice(10, None, 21))
    table = pd.DataFrame(
        {"day": days, "price": 50 + np.random.default_rng(0).normal(size=len(days)).cumsum()}
    )
    fit = fit_table(table, lags=15, folds=0, **QUICK)
    assert len(fit.table) == len(table) - 15
    assert predict_table(fit.model, table, ahead=7)["day"].dt.day_of_week.max() == 4


def test_an_input_that_cannot_be_known_is_asked_for_and_then_used():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"price": rng.normal(size=220)})
    y = pd.Series(20 + np.arange(220) / 50 - 3 * X["price"] + rng.normal(0, 0.1, 220), name="sold")
    model = evaluate(NetRegressor(effort="quick"), X[:210], y[:210], horizon=5, folds=1, n_jobs=1).model
    with pytest.raises(ValueError, match="future values of price"):
        forecast(model, X[:210], y[:210], ahead=10)
    assert np.abs(forecast(model, X[:210], y[:210], future=X[210:])["sold"] - y)[210:].mean() < 0.7


def test_intervals_hold_at_every_step():
    """Each model forecasts a long new stretch of its random walk from many origins."""
    hits = []
    for seed in range(6):
        y = pd.Series(np.random.default_rng(seed).normal(size=1500).cumsum())
        model = evaluate(NetRegressor("bp", hidden=(2,), max_work=100), None, y[:400], lags=2, n_jobs=1).model
        table = forecast(model, None, y.mask(y.index % 25 >= 5)[400:], coverage=0.9)
        inside = y[400:].to_numpy().clip(table["y low"], table["y high"]) == y[400:].to_numpy()
        hits.append(np.reshape(np.asarray(inside), (-1, 25))[:, 5:])
    by_step = np.concatenate(hits).mean(axis=0)
    assert by_step.min() > 0.82
    assert 0.86 < by_step.mean() < 0.95


@pytest.mark.parametrize(
    "values",
    [np.full(30, 7.0), np.arange(12.0), np.tile([0.0, 0, 0, 5], 9), -(np.arange(40.0) ** 2)],
    ids=["constant", "short line", "mostly zeros", "falling"],
)
def test_plain_series_go_on_as_they_were(values):
    model = evaluate(NetRegressor(effort="quick"), None, values[:-2], horizon=2, folds=1, n_jobs=1).model
    predicted = forecast(model, None, values[:-2], ahead=2)["y"][-2:]
    np.testing.assert_allclose(predicted, values[-2:], atol=0.1 * np.ptp(values) + 1e-6)


@pytest.mark.parametrize("growth", [0, 0.01])
def test_exploring_starts_from_a_history_that_could_happen(sales, growth):
    table = sales.assign(sales=sales["sales"] * np.exp((growth - 0.01) * np.arange(len(sales))))
    model = fit_table(table, horizon=3, **QUICK).model
    setting = setting_of(model)
    clock = model.schema_.names[model.adjustments_[0].clock]
    found = explore(model, setting, [clock])
    assert found.outside == []
    curve = found.profiles[clock]["prediction"]["sales"]
    assert curve.index.tolist() == list(range(1, 13))
    assert curve[setting[clock]] == pytest.approx(found.outputs["sales"])
