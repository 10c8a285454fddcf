"""What the page's controls do, without a browser."""

import time

import numpy as np
import pandas as pd
import pytest

from annealnet.app.flags import without_flags
from annealnet.app.workspace import Workspace


@pytest.fixture
def work(tmp_path):
    work = Workspace(tmp_path, "en")
    work.settings |= {"method": "bp", "hidden": "3"}
    return work


@pytest.fixture
def runs():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"batch": np.arange(40) // 5, "heat": random.uniform(60, 140, 40).round(1)})
    table["hours"] = random.uniform(1, 8, 40).round(1)
    return table.assign(purity=(table["heat"] / 10 + table["hours"] + random.normal(0, 0.2, 40)).round(2))


def saved(work, table, name="runs.csv"):
    table.to_csv(path := work.new_path(name), index=False)
    return str(path)


def opened(work, table, name="runs.csv"):
    work.open(saved(work, table, name))
    return settled(work).upload


def settled(work):
    while True:
        with work._turns:  # one job ends and the next begins under this lock
            if work.job is None:
                return work
        time.sleep(0.01)


def test_a_click_just_after_a_correction_waits_for_it(work, runs):
    upload = opened(work, runs)
    work.correct(upload, targets=["hours"])
    work.fit(upload)
    assert settled(work).study.model.target_names_ == ["hours"]


def test_answers_given_during_a_reading_add_up(work, runs):
    upload = opened(work, runs)
    with work._turns:  # the first reading cannot end meanwhile
        work.amend(upload, "drop", "batch")
        work.amend(upload, "drop", "heat")
    assert list(settled(work).upload.table.X) == ["hours"]


def test_the_grid_follows_the_files_options_and_outlasts_the_others(work, runs):
    upload = opened(work, runs)
    work.correct(upload, drop=["heat"])
    assert settled(work).upload.sheet is upload.sheet
    work.correct(upload, range="A1:D21")
    assert settled(work).upload.sheet.table.range == "A1:D21"


def test_a_correction_that_breaks_the_table_is_refused(work, runs):
    upload = opened(work, runs)
    work.correct(upload, drop=["no such column"])
    assert "no such column" in settled(work).problem
    assert work.upload.corrections == {}
    work.fit(upload)  # pressed before the page could show the refusal
    assert settled(work).study is None
    assert "no such column" in work.problem


def test_a_correction_stays_with_the_table_that_was_on_show(work, runs):
    first = opened(work, runs)
    work.open(saved(work, runs, "other.csv"))
    work.correct(first, drop=["heat"])
    assert [own.corrections for own in settled(work).uploads] == [{"drop": ["heat"]}, {}]
    assert work.upload.name == "other.csv"


def test_a_model_brings_back_its_table(work, runs):
    for name in ("first.csv", "second.csv"):
        work.fit(opened(work, runs, name))
        settled(work)
    work.choose_model(0)
    assert (work.study.title, work.upload.name) == ("first: purity (BP)", "first.csv")


def test_a_stopped_fit_leaves_the_finished_model(work, runs):
    upload = opened(work, runs)
    work.fit(upload)
    finished = settled(work).study
    work.settings |= {"hidden": "200,200", "epochs": 10**7, "learning_rate": 0.01}
    work.fit(upload)
    while not work.job.curves:
        time.sleep(0.01)
    work.correct(upload, drop=["heat"])
    assert work.problem.startswith("Wait for the work under way")
    work.stop()
    assert settled(work).study.model.interrupted_
    assert work.problem is None
    assert work.studies == [finished, work.study]
    assert "fit" in finished.findings


def test_a_stopped_comparison_goes_on(work, runs, tmp_path, monkeypatch):
    monkeypatch.setattr("annealnet.studies.scoring.store._cache_folder", lambda: tmp_path)
    work.settings |= {"methods": "bp", "folds": 3, "repeats": 2}
    upload = opened(work, runs)
    with monkeypatch.context() as patch:
        patch.setattr("annealnet.app.jobs.Job.progress", lambda job, share: share > 0.2 and job.stop.set())
        work.compare(upload)
        assert settled(work).problem.startswith("Stopped.")
    work.compare(upload)
    assert settled(work).findings["compare"].result.resumed > 0


def test_a_likely_code_can_be_called_real(work, runs):
    runs.loc[:4, "heat"] = -196
    upload = opened(work, runs)
    [(option, column)] = upload.problem.other_ways.items()
    work.amend(upload, option, column)
    assert settled(work).upload.table.X["heat"].min() == -196


def test_targets_and_a_test_set_belong_to_their_table(work, runs):
    upload = opened(work, runs[["heat", "hours"]][:30])
    work.correct(upload, targets_from=saved(work, runs[["purity"]][:30], "y.csv"))
    work.fit(upload)
    assert settled(work).calls["fit"].options.targets_from == "y.csv"
    work.correct(upload, test=saved(work, runs[30:], "test.csv"))
    upload = opened(work, runs.add_prefix("other "), "other.csv")
    work.fit(upload)
    assert settled(work).problem is None
    assert work.calls["fit"].options.test is None


def test_the_next_runs_do_not_set_the_groups_label(work, runs):
    upload = opened(work, runs)
    work.correct(upload, group="batch")
    work.fit(upload)
    settled(work).suggest(work.study, work.upload)
    assert settled(work).study.sheets["suggest"]["batch"].isna().all()


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Read sheet A of A, B. Pass --sheet for another.", "Read sheet A of A, B."),
        ("Give a goal, or several: --maximize COL or --reach COL=VALUE.", "Give a goal, or several."),
        ("If the names look wrong, pass --encoding.", "If the names look wrong, set “Encoding”."),
        ("--test-sheet is unknown.", "“Test sheet” is unknown."),
        ("训练轮数（--epochs）过大。", "训练轮数过大。"),
        ("The column a--b was left out.", "The column a--b was left out."),
    ],
)
def test_flags_do_not_reach_the_page(message, shown):
    assert without_flags(message) == shown
