import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from annealnet import design_table, fit_table, optimize_table, suggest_table
from annealnet.cli.main import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def measured(runs):
    noise = np.random.default_rng(0).normal(0, 0.2, (2, len(runs)))
    heat, time = (runs["heat"] - 80) / 20, (runs["time"] - 40) / 20
    return runs.assign(
        mass=(80 + 5 * heat - 6 * heat**2 + time + noise[0]).round(2),
        tint=(50 + 3 * heat + noise[1]).round(2),
    )


@pytest.fixture(scope="module")
def runs():
    return measured(design_table(["heat=60:100", "time=20:60", "pH=4:8"], kind="box-behnken"))


@pytest.fixture(scope="module")
def model(runs, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    return fit_table(
        runs, target=["mass", "tint"], method="bp", hidden=3, n_networks=2, folds=0, out=path
    ).path


def test_a_suggested_sheet_is_filled_in_and_handed_back(runs, tmp_path):
    runs.to_csv(tmp_path / "runs.csv", index=False)
    run(
        "suggest",
        tmp_path / "runs.csv",
        "--maximize",
        "MASS",
        "--runs",
        3,
        "--all-runs",
        "--out",
        tmp_path / "next.csv",
    )
    sheet = pd.read_csv(tmp_path / "next.csv")
    assert list(sheet) == [*runs, "predicted mass", "predicted mass low", "predicted mass high"]
    pd.testing.assert_frame_equal(sheet[:17][list(runs)], runs, check_dtype=False)
    assert sheet["mass"].isna().tolist() == [False] * 17 + [True] * 3
    assert "17 runs made, 3 under way" in suggest_table(sheet, maximize="mass", runs=1).attrs["notes"][0]
    fit = fit_table(measured(sheet).drop(columns="tint"), method="bp", folds=0)
    assert (list(fit.table.X), fit.table.targets) == (["heat", "time", "pH"], ["mass"])
    assert "Left out    3 predicted columns (from suggest)\n" in fit.notes[0]


@pytest.mark.parametrize(("goal", "step"), [("mass", 1), ("tint", 1), ("tint", -1)])
def test_another_result_is_not_taken_for_a_setting(runs, goal, step):
    sheet = suggest_table(runs.iloc[:, ::step], minimize=goal, runs=1)
    assert sheet[["mass", "tint"]].isna().all(axis=None)
    assert sheet[["heat", "time", "pH"]].notna().all(axis=None)


def test_runs_that_gather_on_a_limit_do_not_make_a_setting_look_measured():
    first = design_table(dict.fromkeys("ABC", (0, 1)), runs=9)
    later = pd.DataFrame({"A": 1.0, "B": 0.0, "C": np.linspace(0.4, 0.5, 12)})
    both = pd.concat([first, later], ignore_index=True).eval("out = A - B - (C - 0.45) ** 2")
    assert suggest_table(both, maximize="out", runs=1)["C"].notna().all()


def test_a_result_among_the_settings_is_asked_about(runs):
    with pytest.raises(ValueError, match=r"time, pH come after the result mass\. Name those that you set"):
        suggest_table(runs[["heat", "mass", "time", "pH"]], maximize="mass")


def test_old_runs_with_decimal_commas_join_the_new_ones_as_numbers(runs, tmp_path):
    runs.to_csv(tmp_path / "runs.csv", sep=";", decimal=",", index=False)
    sheet = suggest_table(tmp_path / "runs.csv", maximize="mass", runs=1, all_runs=True)
    pd.testing.assert_frame_equal(sheet[:17][list(runs)], runs, check_dtype=False)


def test_a_result_that_is_only_limited_is_predicted_too(runs):
    first = suggest_table(runs, maximize="mass", require="tint <= 49", runs=1).iloc[0]
    assert 48 < first["predicted tint"] < 49.2  # the best mass alone has a tint of 51


def test_new_runs_are_written_as_the_table_writes_them(tmp_path):
    rows = [
        f"{at},2024-0{at}-03,{10 + at * 7 % 9}%,{at * 4 % 7 + 0.5}kg,1:{at * 5:02},air,{at * at % 11}"
        for at in range(1, 10)
    ]
    (tmp_path / "runs.csv").write_text("\n".join(["run,date,water,mass,wait,gas,y", *rows]))
    sheet = suggest_table(tmp_path / "runs.csv", maximize="y", fix=["water=12.5%", "mass=3 kg"], runs=1)
    assert sheet.loc[0, ["water", "mass", "gas"]].tolist() == ["12.5%", "3kg", "air"]
    assert sheet["wait"][0].startswith("1:")
    assert sheet[["run", "date", "y"]].isna().all(axis=None)


def test_a_filled_sheet_is_never_replaced_by_a_blank_one(tmp_path):
    command = [
        "design",
        "--factor",
        "heat=60:100",
        "--factor",
        "size=10,20,50",
        "--target",
        "y",
        "--out",
        tmp_path / "runs.csv",
    ]
    run(*command)
    run(*command, "--runs", 9)
    filled = pd.read_csv(tmp_path / "runs.csv").assign(y=1.5)
    assert (len(filled), set(filled["size"])) == (9, {10, 20, 50})
    filled.to_csv(tmp_path / "runs.csv", index=False)
    assert "runs-2.csv" in run(*command).stderr
    assert pd.read_csv(tmp_path / "runs.csv").equals(filled)


def test_both_goals_count_and_the_front_is_printed_and_written(model, tmp_path):
    goals = ["--minimize", "mass", "--minimize", "tint", "--require", "heat + time >= 100"]
    found = json.loads(run("optimize", model, *goals, "--json").stdout)
    assert [goal["name"] for goal in found["goals"]] == ["mass", "tint"]
    result = run(
        "optimize", model, "--maximize", "mass", "--minimize", "tint", "--out", tmp_path / "front.csv"
    )
    assert "The Pareto front: 9 of" in result.stdout
    assert list(pd.read_csv(tmp_path / "front.csv")) == ["heat", "time", "pH", "mass", "tint", "desirability"]
    assert all(point["inputs"]["heat"] + point["inputs"]["time"] >= 100 - 1e-6 for point in found["front"])


def test_an_optimum_among_the_runs_is_not_called_far(model, runs):
    found = optimize_table(model, maximize="mass", fix=["heat=80", "time=40", "pH=6"], data=runs)
    assert found.optimum.share_nearer == 0
    assert "as near as real rows lie to one another" in found.cautions[0]


def test_the_figures_show_the_front_the_runs_the_optimum_and_the_rules(model, runs):
    result = optimize_table(
        model, maximize="mass", minimize="tint", require="heat + time <= 130", fix={"pH": 6}, data=runs
    )
    best, grid = result.optimum, result.charts["contour-1-heat-2-time-1-mass"].numbers
    assert grid["mass"].isna().equals(grid["heat"] + grid["time"] > 130)
    marks = {
        line.get_label(): line.get_xydata() for line in result.plot("contour-1-heat-2-time-1-mass").lines
    }
    assert marks["Runs"].tolist() == runs[["heat", "time"]].to_numpy().tolist()
    assert marks["Optimum"].tolist() == [[best.inputs["heat"], best.inputs["time"]]]
    assert len(result.charts["front"].numbers) == len(best.front)
    assert result.plot("surface-1-heat-2-time-1-mass").child_axes[0].name == "3d"
    assert result.plot("profile-1-heat-1-mass").collections  # the band
    assert result.report(language="zh").blocks[0].text.startswith("最佳折中方案")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maximize": "mas"}, "no column named 'mas'. Did you mean 'mass'"),
        ({"maximize": "mass", "fix": ["heat=70", "heat=80"]}, "given twice"),
        ({"maximize": "mass", "require": "heat + cold <= 1"}, "no column 'cold'"),
    ],
)
def test_a_mistyped_request_names_its_cause(runs, options, message):
    with pytest.raises(ValueError, match=message):
        suggest_table(runs, **options)


@pytest.mark.parametrize("options", [{"maximize": "y"}, {}])
def test_a_design_without_results_is_too_few_runs(options):
    with pytest.raises(ValueError, match="Too few runs: 'y' is blank"):
        suggest_table(design_table({"A": (0, 1), "B": (0, 1)}, target="y"), **options)
