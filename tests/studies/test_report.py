import shutil

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.image import imread
from sklearn.tree import DecisionTreeClassifier

from annealnet import Backprop, Genetic, NetClassifier, compare
from annealnet.studies import evaluate
from annealnet.studies.reports.document import Figures
from annealnet.studies.reports.figures import write_figures
from annealnet.studies.reports.paragraph import methods_paragraph
from annealnet.studies.scoring.convergence import convergence, handovers

HOSTILE = "<script>document.title='run'</script>$\\x$"
HYBRID = [Genetic(generations=4), Backprop(epochs=10)]
HAS_CHINESE_FONT = "Noto Sans CJK SC" in fontManager.get_font_names()
pytestmark = pytest.mark.filterwarnings(f"{'error' if HAS_CHINESE_FONT else 'ignore'}:Glyph")


@pytest.fixture(scope="module")
def compared(curve, tmp_path_factory):
    X = curve[0][["bend", "slope"]].set_axis(["水泥用量", HOSTILE], axis=1)
    y = curve[1].mask(curve[1].index == 0, 0.0).rename(f"强度{HOSTILE}")
    return compare(
        X,
        y,
        {"bp": "bp", "mine": HYBRID},
        budget=2000,
        folds=3,
        repeats=1,
        store=tmp_path_factory.mktemp("runs"),
    )


@pytest.fixture(scope="module")
def classified(curve):
    labels = pd.cut(curve[0]["bend"], 3, labels=["低", "=1+1", "_高"]).rename("等级")
    return evaluate(NetClassifier(HYBRID), curve[0][["bend", "kind"]], labels)


def test_a_browser_shows_the_whole_report_and_fetches_nothing(compared, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    compared.to_html(report := tmp_path / "report.html", notes=[HOSTILE])
    with playwright.sync_playwright() as session:
        page, requests = session.chromium.launch(executable_path=chromium).new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert page.inner_text("#verdict") == compared.verdict
        assert page.inner_text("h1") == page.title() == f"Predicting 强度{HOSTILE}"
        assert page.locator("script").count() == 0
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert len(drawn) > 15 and all(drawn)
        assert "MAPE is undefined" in page.inner_text("body")
        assert all(
            fact in page.inner_text("#methods") for fact in ("2,000 passes", "seed was 0", np.__version__)
        )
        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_a_class_report_has_every_score_for_training_and_held_out_rows(classified, tmp_path):
    classified.to_html(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for training in (False, True):
        scores = classified.trials["network"].scores(training)
        assert all(f"{value:.4f}" in page for name, value in scores.items() if name != "rare_recall")
    assert all(title in page for title in ("Confusion matrix", "ROC curve", "Garson", "Mean impact value"))


def test_the_methods_paragraph_tells_what_was_really_run(classified, compared):
    assert "population of 50" in methods_paragraph(classified)
    assert "a genetic algorithm, then backpropagation." in methods_paragraph(classified)
    assert "4 generations. Backpropagation was by Levenberg-Marquardt" in methods_paragraph(classified)
    assert "as many rounds as the budget allowed, each from fresh weights" in methods_paragraph(compared)


def test_charts_hold_the_numbers_behind_the_scores(classified, compared):
    counts = classified.charts["confusion"].numbers.to_numpy()
    assert counts.trace() / counts.sum() == pytest.approx(classified.scores["accuracy"])
    assert compared.charts["residuals"].numbers["residual"].abs().mean() == pytest.approx(
        compared.table.at[compared.best, "mae"]
    )


def test_the_hand_over_is_marked_where_the_search_ends(classified, compared):
    assert classified.charts["convergence"].numbers.query("handover")["work"].tolist() == [200]
    marks = compared.charts["convergence-training"].numbers.query("handover")
    assert marks[["method", "work"]].to_numpy().tolist() == [["mine", 200]]


def test_convergence_is_the_first_record_near_the_best():
    history = pd.DataFrame({"network": 0, "work": [1, 2, 3, 4], "seconds": [0.1, 0.2, 0.3, 0.4]})
    history = history.assign(validation_loss=[2, 1.005, 1, 3], stage=["backprop", "annealing"] * 2)
    assert convergence(history) == (2, 0.2)
    assert handovers(history).tolist() == [False, True, False, False]


def test_plots_go_on_the_users_axes_with_names_as_text(compared):
    axes = Figure().add_subplot()
    assert compared.plot("importance", axes) is axes
    compared.plot("scatter", axes.figure.add_subplot())
    axes.figure.draw_without_rendering()  # the name is not valid mathtext
    assert "水泥用量" in [label.get_text() for label in axes.get_yticklabels()]


def test_each_figure_is_written_with_its_numbers_and_can_be_written_again(classified, tmp_path):
    charts = {"confusion": classified.charts["confusion"]}
    for _ in range(2):
        write_figures(charts, tmp_path, "svg,png")
    assert imread(tmp_path / "figure-confusion.png").shape[0] == pytest.approx(
        300 * charts["confusion"].size[1], abs=1
    )
    assert "<svg" in (tmp_path / "figure-confusion.svg").read_text(encoding="utf-8")
    numbers = pd.read_csv(tmp_path / "figure-confusion.csv", index_col=0)
    assert (numbers.to_numpy() == charts["confusion"].numbers.to_numpy()).all()
    assert "'=1+1" in numbers


def test_a_file_of_the_users_own_is_never_replaced_by_a_figure(classified, tmp_path):
    (tmp_path / "figure-roc.csv").write_text("mine")
    with pytest.raises(ValueError, match="not written by annealnet"):
        classified.save_figures(tmp_path)
    assert (tmp_path / "figure-roc.csv").read_text() == "mine"


def test_classes_may_be_true_and_false(curve):
    result = evaluate(DecisionTreeClassifier(), curve[0][["bend", "slope"]], curve[1] > 7, folds=2)
    assert list(result.charts["response-1-bend"].numbers) == [True]


def test_the_users_names_are_not_taken_for_the_reports_own():
    X = pd.DataFrame(np.random.default_rng(0).random((90, 2)), columns=["input", "b"])
    report = evaluate(DecisionTreeClassifier(), X, np.where(X["input"] > 0.5, "very high", "low")).report()
    assert report.sheets()["Inputs"]["input"].tolist() == ["input", "b"]
    [curves] = [own for own in report.blocks if isinstance(own, Figures) and own.title == "Response curves"]
    assert "band" not in curves.caption
