"""The app as `annealnet app` serves it, in a real browser."""

import http.client
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from typer.testing import CliRunner

import annealnet
from annealnet.cli.main import app
from annealnet.workflow.exploring import changed, setting_of

pytest.importorskip("nicegui")
browsers = pytest.importorskip("playwright.sync_api")
expect = browsers.expect
pytestmark = pytest.mark.xdist_group("app")  # one server and one browser serve them all

PATIENCE = 180_000  # milliseconds; a first fit may have to compile
LINGER = 1000  # long enough for a small file to be read again meanwhile
MARKUP = "<img src=x onerror=alert(1)>"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    command = [sys.executable, "-m", "annealnet", "app", "--no-browser"]
    folder = tmp_path_factory.mktemp("server")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        yield server.stdout.readline().split()[-1]
        server.terminate()
    assert list(folder.iterdir()) == []


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=PATIENCE)
    with browsers.sync_playwright() as session:
        yield session.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, link, tmp_path, monkeypatch):
    """Fails a test whose page ran a user's markup, had an error, or fetched from elsewhere."""
    monkeypatch.chdir(tmp_path)
    context, faults = browser.new_context(viewport={"width": 1366, "height": 768}), []
    context.set_default_timeout(PATIENCE)
    own = (link.partition("?")[0], "data:", "blob:")
    context.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    context.on("dialog", faults.append)
    context.on("weberror", lambda error: faults.append(error.error))
    (page := context.new_page()).goto(link)
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def runs(page):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"run": range(1, 31), "heat": random.uniform(60, 140, 30).round(1)})
    table[MARKUP] = random.choice(["tin", MARKUP], 30)
    table["cost"] = (table["heat"] / 10 + random.normal(0, 0.1, 30)).round(2)
    table["yield"] = (np.sqrt(table["heat"]) + random.normal(0, 0.1, 30)).round(2)
    table.to_csv("my runs.csv", index=False)
    return table


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def give(page, path):
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files(path)


def pick(page, label, option):
    page.get_by_role("combobox", name=label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")


def step(page, name):
    page.get_by_role("tab", name=name).click()


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    started.value.save_as(path := Path("downloads", started.value.suggested_filename))
    expect(page.get_by_text("Preparing the file")).to_have_count(0)
    return path


def status(link, path, **headers):
    connection = http.client.HTTPConnection(urlsplit(link).netloc, timeout=60)
    connection.request("GET", path, headers=headers)
    return connection.getresponse().status


def test_only_the_link_lets_anyone_in(link):
    address = urlsplit(link)
    token, cookie = f"?{address.query}", f"annealnet-{address.port}={address.query.removeprefix('token=')}"
    assert status(link, f"/{token}") == status(link, "/", Cookie=cookie) == 200
    assert status(link, SOCKET, Cookie=cookie, **UPGRADE) == 101
    for path in ("/", "/?token=wrong", "/?token=%E9%94%99", "/favicon.ico", "/_nicegui_ws/socket.io/?EIO=4"):
        assert status(link, path) == 403
    assert status(link, SOCKET, **UPGRADE) == 403
    assert status(link, SOCKET, Cookie=cookie, Origin="http://127.0.0.1:1", **UPGRADE) == 403
    assert status(link, f"/{token}", Host=f"example.com:{address.port}") == 403
    assert status(link, "/", Cookie=cookie, **{"Sec-Fetch-Site": "same-site"}) == 403
    assert status(link, f"/{token}", **{"Content-Length": str(3 * 10**9)}) == 413


def test_a_port_in_use_and_a_missing_extra_are_named(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OSError, match="Cannot use port"):
        CliRunner().invoke(app, f"app --port {taken.getsockname()[1]}", catch_exceptions=False)
    monkeypatch.setattr("annealnet.cli.app.find_spec", lambda name: None)
    with pytest.raises(ValueError, match=r'pip install "\.\[app\]"'):
        CliRunner().invoke(app, "app", catch_exceptions=False)


def test_the_whole_job_gives_the_numbers_of_the_lines_that_it_shows(page, runs):
    give(page, "my runs.csv")
    expect(page.get_by_text("Left out: a row number")).to_be_visible()
    pick(page, "Further targets", "cost")
    expect(page.get_by_role("heading", name="2 inputs")).to_be_visible()
    press(page, "Train a model")
    verdict = page.locator(".verdict").inner_text()

    step(page, "Explore")
    before = page.locator(".value").first.inner_text()
    page.get_by_role("slider").first.focus()
    for _ in range(3):
        page.keyboard.press("PageUp")
    expect(page.locator(".value").first).not_to_have_text(before)
    page.get_by_role("spinbutton", name="heat").clear()
    page.keyboard.type("200", delay=100)  # 2 and 20 are below the slider's range, and 200 is above it
    expect(page.get_by_text("Outside the data: heat")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="heat")).to_have_value("200")
    page.get_by_role("combobox", name=MARKUP).select_option(MARKUP)
    give(page, "my runs.csv")
    predictions = pd.read_excel(download(page, "Download all 30 rows"), engine="calamine")

    step(page, "Optimise")
    pick(page, "yield", "As high as can be")
    pick(page, "cost", "As low as can be")
    page.get_by_role("textbox", name="Rules, one on each line").fill("heat <= 100")
    press(page, "Suggest runs")
    assert pd.read_excel(download(page, "Download all 4 rows"), engine="calamine")["heat"].max() <= 100
    press(page, "Find the best settings")
    press(page, "Explore around this point")
    expect(page.locator(".value").first).to_be_visible()
    assert 60 <= float(page.get_by_role("spinbutton", name="heat").input_value()) <= 100

    step(page, "Take away")
    model = download(page, "my runs.safetensors")
    assert download(page, "Word").read_bytes().startswith(b"PK")
    commands, calls = (lines.splitlines() for lines in page.locator("pre").all_inner_texts())
    assert [line.split()[1] for line in commands] == ["fit", "predict", "suggest", "optimize"]
    printed = CliRunner().invoke(app, [*shlex.split(commands[0])[1:], "--json"], catch_exceptions=False)
    assert json.loads(printed.stdout)["verdict"] == verdict
    repeated = eval(calls[3], {"annealnet": annealnet})
    pd.testing.assert_frame_equal(repeated.iloc[:, :-1], predictions.iloc[:, :-1], check_dtype=False)
    assert predictions["run"].equals(runs["run"])
    np.testing.assert_allclose(annealnet.load(model).predict(runs), predictions[["yield", "cost"]], rtol=1e-5)

    (other := page.context.new_page()).goto(page.url)  # a second tab starts empty
    give(other, model)
    expect(other.locator(".value")).to_have_count(2)
    page.reload()
    expect(page.locator("pre").first).to_contain_text("annealnet optimize")
    for _ in range(3):  # the page from before the reload must not take any
        assert download(page, "my runs.safetensors").read_bytes() == model.read_bytes()


def test_the_sliders_show_what_a_saved_model_predicts(page):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.dirichlet([3, 3, 3], 60) * 100, columns=["sand", "lime", "clay"])
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.permutation(60), unit="D")
    table[[f"x{at}" for at in range(40)]] = random.normal(size=(60, 40))
    table["y"] = table["sand"] + table["day"].dt.day_of_year
    model = annealnet.NetRegressor("bp", hidden=(3,), random_state=0).fit(table.drop(columns="y"), table["y"])
    model.save("blend.safetensors")
    give(page, "blend.safetensors")
    expect(page.locator(".value")).to_be_visible()

    page.get_by_role("spinbutton", name="x39", exact=True).scroll_into_view_if_needed()
    expect(page.get_by_role("img", name="Response to x39").locator("polyline")).to_be_attached()
    page.locator("[type=date]").fill("2024-02-20")
    page.get_by_role("spinbutton", name="sand").fill("50")
    row = setting_of(model, {"day": pd.Timestamp("2024-02-20")})
    row = changed(model, row, "sand", 50)
    expected = model.predict(pd.DataFrame([list(row.values())]))[0]
    expect(page.locator(".value")).to_have_text(f"{expected:.4g}")
    expect(page.get_by_role("spinbutton", name="lime")).to_have_value(f"{row['lime']:.7g}")


def test_a_series_is_forecast(page):
    steps = np.arange(60)
    sales = 100 + steps + 20 * np.sin(steps * np.pi / 6) + np.random.default_rng(0).normal(0, 1, 60)
    months = pd.date_range("2020-01-01", periods=60, freq="MS")
    pd.DataFrame({"month": months, "sales": sales.round(1)}).to_csv("sales.csv", index=False)
    give(page, "sales.csv")
    pick(page, "Forecast", "3")
    expect(page.get_by_text("of the target are inputs too")).to_be_visible()
    press(page, "Train a model")
    expect(page.locator(".verdict")).to_contain_text("3 steps ahead")
    step(page, "Explore")
    page.get_by_role("spinbutton", name="Steps to forecast").fill("2")
    press(page, "Forecast from sales.csv")
    page.get_by_role("button", name=re.compile("^Download")).wait_for()
    label = page.get_by_role("button", name=re.compile("^Download")).inner_text().splitlines()[-1]
    expect(page.locator(".sheet tr").last).to_contain_text("2025-02-01")
    forecasts = pd.read_excel(download(page, label), engine="calamine")
    np.testing.assert_allclose(forecasts["sales"].tail(2), [160, 171], atol=5)


def test_the_readers_question_is_a_choice_and_a_bad_file_loses_nothing(page):
    days = [f"0{day}/0{month}/2024" for month in range(1, 4) for day in range(1, 9)]
    pd.DataFrame({"day": days, "x": np.arange(24) % 5, "y": np.arange(24) / 7}).to_csv("a.csv", index=False)
    give(page, "a.csv")
    press(page, "Day first")
    expect(page.get_by_role("heading", name="24 rows")).to_be_visible()
    page.get_by_role("checkbox", name="x", exact=True).press("Space")
    expect(page.get_by_text("Left out: dropped")).to_be_visible()
    expect(page.get_by_role("checkbox", name="x", exact=True)).to_be_focused()
    page.keyboard.press("Space")
    pick(page, "Kind of x", "Category")
    expect(page.get_by_text("5 labels")).to_be_visible()
    expect(page.locator("body")).not_to_be_focused()
    page.get_by_role("checkbox", name="x", exact=True).press("Space")
    expect(page.get_by_text("Left out: dropped")).to_be_visible()
    Path("bad.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    give(page, "bad.xlsx")
    expect(page.locator(".problem")).to_have_text(re.compile("^bad.xlsx"))
    expect(page.get_by_text("Left out: dropped")).to_be_visible()
    press(page, "中文")
    expect(page.get_by_role("button", name="训练模型")).to_be_visible()
    expect(page.locator(".problem")).to_contain_text("不是工作簿")


def test_a_row_that_was_left_out_is_named_and_can_be_kept(page):
    heat = np.random.default_rng(0).uniform(60, 140, 30).round(1)
    table = pd.DataFrame({"heat": heat, "yield": (np.sqrt(heat) + 0.05 * np.sin(heat * 9)).round(2)})
    table.loc[9, "yield"] *= 100  # a lost decimal point
    table.to_csv("typo.csv", index=False)
    give(page, "typo.csv")
    press(page, "Train a model")
    expect(page.locator(".caution")).to_contain_text("Check the target in row 11")
    page.get_by_text("Settings for both").click()
    pick(page, "Scaling", "Robust")
    press(page, "Train")
    expect(page.get_by_text("Regression · 30 rows")).to_be_visible()
    expect(page.locator(".caution")).to_have_count(0)
    pick(page, "The model", "1. typo: yield")
    expect(page.get_by_text("Regression · 29 rows")).to_be_visible()


def test_new_rows_and_test_rows_may_be_on_other_sheets(page, runs):
    table = runs[["heat", "yield"]]
    with pd.ExcelWriter("book.xlsx") as book:
        table[:20].to_excel(book, sheet_name="train", index=False)
        table[20:].to_excel(book, sheet_name="test", index=False)
        pd.DataFrame({"heat": [70, "<60", 90]}).to_excel(book, sheet_name="new", index=False)
    give(page, "book.xlsx")
    expect(page.get_by_role("heading", name="20 rows")).to_be_visible()
    step(page, "Train and compare")
    page.get_by_text("Settings for both").click()
    pick(page, "Test sheet", "test")
    press(page, "Train")
    expect(page.locator(".verdict")).to_be_visible()
    step(page, "Explore")
    expect(page.locator(".value")).to_be_visible()
    give(page, "book.xlsx")
    pick(page, "Sheet", "new")
    press(page, "Yes, <60 means no value")
    expect(page.get_by_role("button", name="Download all 3 rows")).to_be_visible()
    step(page, "Take away")
    expect(page.locator("pre").first).to_contain_text("--test-sheet test")
    expect(page.locator("pre").first).to_contain_text("--sheet new --missing '<60'")


def test_a_press_counts_although_the_step_changes_under_it(page, runs):
    give(page, "my runs.csv")
    expect(page.get_by_role("heading", name="30 rows")).to_be_visible()
    page.get_by_text("How the file is written").click()
    page.get_by_role("textbox", name="Cells to read").fill("A1:E21")  # read when the press takes the focus
    page.get_by_role("button", name="Train a model").click(delay=LINGER)
    expect(page.get_by_text("Regression · 20 rows")).to_be_visible()


def test_a_refused_correction_is_seen_before_training(page, runs):
    give(page, "my runs.csv")
    page.get_by_text("How the file is written").click()
    page.get_by_role("textbox", name="Cells to read").fill("A1-E21")
    page.get_by_role("button", name="Train a model").click(delay=LINGER)
    expect(page.locator(".problem")).to_contain_text("A1-E21")
    press(page, "Train a model")
    expect(page.get_by_text("Regression · 30 rows")).to_be_visible()


def test_a_scrolled_list_and_a_half_typed_number_keep_their_place(page):
    press(page, "Wine: predict a class")
    page.locator(".columns").scroll_into_view_if_needed()
    page.locator(".columns").evaluate("list => list.scrollTop = 120")
    page.get_by_role("checkbox", name="flavanoids", exact=True).click()
    expect(page.get_by_role("heading", name="12 inputs")).to_be_visible()
    assert page.locator(".columns").evaluate("list => list.scrollTop") == 120
    step(page, "Train and compare")
    page.get_by_text("Settings for both").click()
    (share := page.get_by_role("spinbutton", name="Or hold out one share")).press_sequentially("0.")
    page.get_by_role("button", name="中文").evaluate("button => button.click()")  # a new drawing is due
    page.wait_for_timeout(2 * LINGER)
    share.press("3")
    share.press("Tab")
    expect(page.get_by_role("spinbutton", name="随机种子")).to_be_visible()
    assert page.locator("[type=number]").evaluate_all("own => own.map(it => it.value).join('')") == "0.3"


def test_a_file_may_be_dropped_on_the_button_but_two_are_refused(page, runs):
    browser, path = page.context.new_cdp_session(page), str(Path("my runs.csv").resolve())
    box = page.get_by_role("button", name="Choose a file").bounding_box()

    def drop(*files):
        for kind in ("dragEnter", "dragOver", "dragOver", "drop"):
            data = {"items": [], "files": files, "dragOperationsMask": 1}
            browser.send(
                "Input.dispatchDragEvent", {"type": kind, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
            )

    drop(path, shutil.copy(path, path.replace("my", "other")))
    expect(page.locator(".problem")).to_contain_text("Give one file")
    box = page.get_by_role("button", name="Choose a file").bounding_box()
    drop(path)
    expect(page.get_by_role("heading", name="30 rows")).to_be_visible()


@pytest.mark.parametrize("pause", [0, 60, 150])
def test_quick_ticks_all_count(page, pause):
    press(page, "Wine: predict a class")
    expect(page.get_by_role("heading", name="13 inputs")).to_be_visible()
    for place in [box.bounding_box() for box in page.get_by_role("checkbox").all()[:5]]:
        page.mouse.click(place["x"] + 5, place["y"] + place["height"] / 2, delay=pause)
    expect(page.get_by_role("heading", name="8 inputs")).to_be_visible()


def test_an_open_list_and_an_open_file_dialog_outlast_a_reading(page, runs):
    press(page, "Wine: predict a class")
    box = page.get_by_role("checkbox", name="ash", exact=True)
    open_later = "(box, key) => [box, document.querySelector(key)].forEach(own => own.click())"
    box.evaluate(open_later, "[role=combobox][aria-label='Rows are held out']")
    page.wait_for_timeout(LINGER)
    page.get_by_role("option", name="Shuffled: the rows are unrelated").click()
    expect(page.get_by_role("heading", name="12 inputs")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        box.evaluate(open_later, ".drop button")
    page.wait_for_timeout(LINGER)
    chooser.value.set_files("my runs.csv")
    expect(page.get_by_role("heading", name="30 rows")).to_be_visible()


@pytest.mark.parametrize(("width", "header"), [(3, True), (3, False), (50, True), (50, False)])
def test_the_grid_shows_the_target_once_wherever_it_lies(page, width, header):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, width)).round(3)).add_prefix("x")
    table.to_csv("a.csv", index=False, header=header)
    give(page, "a.csv")
    expect(page.get_by_role("heading", name="60 rows")).to_be_visible()
    assert list(map(float, page.locator("td.target").all_inner_texts()[header:])) == list(table.iloc[:, -1])
    assert page.locator(".sheet th").count() == 1 + min(width, 41)


def test_the_matrices_of_a_matlab_file_are_paired_by_clicking(page):
    X = np.random.default_rng(0).uniform(1, 9, (3, 60))
    y = [3, 1, -2] @ X
    savemat("nets.mat", {"Xfit": X[:, :30], "Xchk": X[:, 30:], "Yfit": y[:30], "Ychk": y[30:]})
    give(page, "nets.mat")
    press(page, "Xfit,Yfit")
    expect(page.get_by_role("heading", name="30 rows")).to_be_visible()
    step(page, "Train and compare")
    page.get_by_text("Settings for both").click()
    pick(page, "Test sheet", "Xchk")
    pick(page, "The test targets are on", "Ychk")
    press(page, "Train")
    expect(page.locator(".verdict")).to_be_visible()
    step(page, "Take away")
    expect(page.locator("pre").first).to_contain_text("--test-sheet Xchk,Ychk")


def test_a_failed_fit_says_why_and_stop_keeps_the_best_so_far(page):
    press(page, "Wine: predict a class")
    expect(page.get_by_role("heading", name="178 rows")).to_be_visible()
    step(page, "Train and compare")
    page.get_by_text("Settings for both").click()
    page.get_by_role("textbox", name="Hidden units").fill("many")
    press(page, "Train")
    expect(page.locator(".problem")).to_contain_text("sizes like 12")
    page.get_by_role("textbox", name="Hidden units").fill("200,200")  # slow epochs keep the history short
    page.get_by_role("spinbutton", name="Epochs").fill("10000000")
    page.get_by_role("spinbutton", name="Learning rate").fill("0.01")
    page.get_by_text("Choose the method", exact=True).click()
    pick(page, "Method", "BP")
    press(page, "Train")
    expect(page.get_by_role("img", name="Convergence")).to_be_visible()
    page.reload()
    press(page, "Stop")
    expect(page.get_by_text("The best model so far is kept")).to_be_visible()
    step(page, "Explore")
    expect(page.locator(".value")).to_contain_text("class_")
