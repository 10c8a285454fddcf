"""How soon the app answers, measured in Chromium: to a slider, and to a click beside work on 100,000 rows."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from playwright.sync_api import sync_playwright

# From a move of the first slider until its answer, which has the prediction and all curves, is painted.
SLIDE = """async steps => {
  const seen = () => document.querySelector(".curve").innerHTML;
  const before = seen(), start = performance.now(), slider = document.querySelector("[type=range]");
  slider.stepUp(steps);
  slider.dispatchEvent(new Event("input", {bubbles: true}));
  while (seen() === before) await new Promise(requestAnimationFrame);
  await new Promise(setTimeout);
  return performance.now() - start;
}"""
# From a click on a step until something of that step has been painted.
CLICK = """async ([step, selector]) => {
  const start = performance.now();
  document.querySelectorAll("[role=tab]")[step].click();
  while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
  await new Promise(setTimeout);
  return performance.now() - start;
}"""


def training_page(browser, link, path, rows, inputs):
    X = np.random.default_rng(0).normal(size=(rows, inputs))
    pd.DataFrame(X).add_prefix("x").assign(y=np.sin(X[:, :12]).sum(axis=1)).round(4).to_csv(path, index=False)
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(600_000)
    page.goto(link)
    page.locator("input[type=file]").set_input_files(path)
    page.get_by_role("button", name="Train a model").click()
    page.get_by_role("button", name="Stop").wait_for()
    return page


def click_times(page):
    """Go to and fro between the data and the training, for as long as that lasts."""
    times = []
    while page.locator(".status > *").count():
        for step in [(0, ".sheet"), (1, "[data-key=Train]")]:
            times.append(page.evaluate(CLICK, step))
            time.sleep(0.3)
    return times


def slider_times(page):
    page.locator(".gallery img").first.wait_for()
    page.get_by_role("tab", name="Explore").click()
    page.locator(".value").first.wait_for()
    times = []
    for steps in [10, -10] * 20:
        time.sleep(0.2)
        times.append(page.evaluate(SLIDE, steps))
    return times


def main(browser, link, folder):
    results = {}
    for rows, inputs in [(60, 4), (100_000, 12), (300, 200)]:
        page = training_page(browser, link, folder / "table.csv", rows, inputs)
        if rows == 100_000:
            results[f"A click while {rows:,} rows train"] = click_times(page)
        results[f"A slider: {inputs} inputs, {rows:,} rows"] = slider_times(page)
        page.close()
    print_table(
        ["Milliseconds", "Count", "Median", "90th percentile", "Worst"],
        [[name, len(own), *map(round, np.percentile(own, [50, 90, 100]))] for name, own in results.items()],
    )


if __name__ == "__main__":
    command = [sys.executable, "-m", "annealnet", "app", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as session,
        tempfile.TemporaryDirectory() as scratch,
    ):
        try:
            chromium = session.chromium.launch(executable_path=shutil.which("chromium"))
            main(chromium, server.stdout.readline().split()[-1], Path(scratch))
        finally:
            server.terminate()
