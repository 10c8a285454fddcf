import numpy as np
import pandas as pd
import pytest

from annealnet import fit_table
from annealnet.workflow.exploring import changed, explore, setting_of


@pytest.fixture(scope="module")
def blend():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.dirichlet([3, 3, 3], 40) * 100, columns=["sand", "lime", "clay"])
    table["kiln"], table["heat"] = random.choice(["old", "new"], 40), random.uniform(600, 900, 40)
    table["strength"] = table["sand"] * table["heat"] / 1000 + random.normal(0, 0.5, 40)
    return fit_table(table, method="bp", hidden="3").model


def test_a_mixture_keeps_its_sum_and_the_other_inputs_stay(blend):
    before = changed(blend, setting_of(blend), "kiln", "old")
    after = changed(blend, before, "sand", 50.0)
    assert after["sand"] == 50
    assert after["lime"] + after["clay"] == pytest.approx(50)
    assert after["lime"] / after["clay"] == pytest.approx(before["lime"] / before["clay"])
    assert (after["kiln"], after["heat"]) == ("old", before["heat"])


def test_an_exploration_has_the_models_own_numbers(blend):
    setting = changed(blend, setting_of(blend), "heat", 1000.0)
    found, row = explore(blend, setting, ["heat"]), pd.DataFrame([setting])
    assert found.outputs["strength"] == pytest.approx(blend.predict(row)[0])
    assert found.intervals["strength"] == pytest.approx(np.ravel(blend.predict_interval(row)))
    assert found.outside == ["heat"]
    assert found.profiles["heat"]["prediction", "strength"][1000.0] == pytest.approx(blend.predict(row)[0])
