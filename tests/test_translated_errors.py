"""What a user of the app is told, when a file or a setting is wrong or awkward, can be told in Chinese."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from annealnet.models.exports import export
from annealnet.models.loading import load
from annealnet.options import FitOptions
from annealnet.tables import OptionNeeded
from annealnet.translation import in_language, message_of, translated
from annealnet.workflow.comparing import compare_table
from annealnet.workflow.fitting import fit_table
from annealnet.workflow.optimizing import optimize_table
from annealnet.workflow.planning import suggest_table
from annealnet.workflow.predicting import predict_table
from annealnet.workflow.preparing import prepare_table
from annealnet.workflow.publishing import report_headings

# Flags, file names, a library's own account of a failure, and words that are typed as they stand.
NOT_PROSE = re.compile(
    r"--[a-z-]+|\w+\.[a-z]+|（技术信息：.*?）|ascii"
    r"|annealnet|Parquet|xlsx|save(?=\()|writetable|search|design|formula|pso|bp",
    re.ASCII,
)
QUICK = {"method": "bp", "hidden": "3", "epochs": 20, "folds": 0, "n_jobs": 1}


def in_chinese(text):
    with in_language("zh"):
        shown = translated(pickle.loads(pickle.dumps(text)))
    assert re.search("[一-鿿]", shown), shown
    assert not re.search("[a-z]{2}", NOT_PROSE.sub("", shown)), shown
    return shown


def runs(count=24):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"温度": rng.uniform(60, 140, count).round(1), "次数": rng.integers(1, 30, count)})
    frame["材料"] = np.resize(["铁", "锡"], count)
    return frame.assign(得率=(frame["温度"] / 2 + frame["次数"] + rng.normal(size=count)).round(2))


def written(content, name="t.csv"):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def workbook(**sheets):
    with pd.ExcelWriter("t.xlsx") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False)
    return "t.xlsx"


def matrices(**shapes):
    savemat("t.mat", {name: np.random.default_rng(0).random(shape) for name, shape in shapes.items()})
    return "t.mat"


def with_cells(column, value, rows=(3,)):
    frame = runs().astype({column: object})
    frame.loc[list(rows), column] = value
    return frame


def read(source, **options):
    return prepare_table(source, FitOptions(**options))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return fit_table(runs(), **QUICK).model


BAD_TABLES = {
    "no file": lambda: read("t.csv"),
    "an empty file": lambda: read(written("")),
    "only names": lambda: read(written("甲,乙\n")),
    "a web page": lambda: read(written("<!doctype html><html><body></body></html>")),
    "a broken workbook": lambda: read(written(b"PK\x03\x04 broken", "t.xlsx")),
    "a broken Parquet file": lambda: read(written(b"broken", "t.parquet")),
    "a broken MATLAB file": lambda: read(written(b"MATLAB broken", "t.mat")),
    "a short ARFF row": lambda: read(written("@attribute A real\n@attribute B real\n@data\n1\n", "t.arff")),
    "many matrices": lambda: read(matrices(A=(20, 3), B=(20, 1), C=(9, 3), D=(9, 1))),
    "a wrong encoding": lambda: read(written(runs()), encoding="ascii"),
    "a long row": lambda: read(written(runs().to_csv(index=False) + "1,2,铁,4,5,6\n1,2,铁,4\n")),
    "ambiguous dates": lambda: read(written(runs().assign(日期=np.resize(["01/02/2024", "03/04/2024"], 24)))),
    "a word among numbers": lambda: read(written(with_cells("温度", "很高"))),
    "two words among numbers": lambda: read(written(with_cells("温度", "很高", [3, 4]))),
    "a code for gaps": lambda: read(written(with_cells("温度", -999, [3, 4, 5]))),
    "a constant target": lambda: read(written(runs().assign(得率=1))),
    "no input": lambda: read(written(runs()[["得率"]])),
    "no useful input": lambda: read(written(runs().assign(温度=1)[["温度", "得率"]])),
    "an unknown column": lambda: read(written(runs()), targets="硬度"),
    "a bad range": lambda: read(written(runs()), range="左上"),
    "an unknown sheet": lambda: read(workbook(甲=runs(), 乙=runs()), sheet="丙"),
    "targets on a second sheet": lambda: read(workbook(甲=runs().iloc[:, :3], 乙=runs()[["得率"]])),
    "a bad first sheet": lambda: read(workbook(甲=with_cells("温度", "很高"), 乙=runs(9))),
    "too few targets": lambda: read(
        written(runs().iloc[:, :3]), targets_from=written(runs(9)[["得率"]], "y.csv")
    ),
    "a bad test sheet": lambda: fit_table(workbook(甲=runs(), 乙=runs()), test_sheet="丙"),
    "the same test rows": lambda: fit_table(written(runs()), test="t.csv"),
    "no model": lambda: load(written(b"broken", "m.safetensors")),
    "too few runs": lambda: suggest_table(written(runs(3)), maximize="得率"),
    "no method": lambda: compare_table(written(runs()), methods=""),
    "one fold to compare on": lambda: compare_table(written(runs()), folds=1),
}


@pytest.mark.parametrize("attempt", BAD_TABLES.values(), ids=BAD_TABLES)
def test_a_bad_table(attempt):
    with pytest.raises((ValueError, OSError)) as caught:
        attempt()
    in_chinese(message_of(caught.value))


@pytest.mark.parametrize(
    "settings",
    [
        {"hidden": "十二"},
        {"hidden": "0"},
        {"hidden": "9000,9000", "folds": 0, "method": "bp"},
        {"holdout": 30},
        {"holdout": 0.3, "folds": 5},
        {"folds": -1},
        {"seed": -1},
        {"max_time": -1},
        {"population": 20},
        {"population": 1, "method": "ga-bp"},
        {"epochs": 0, "method": "bp"},
        {"learning_rate": 0, "method": "bp"},
        {"horizon": 30},
    ],
    ids=str,
)
def test_a_bad_setting(settings):
    with pytest.raises(ValueError) as caught:
        fit_table(written(runs()), **settings)
    in_chinese(message_of(caught.value))


@pytest.mark.parametrize(
    "limits",
    [
        {"maximize": ()},
        {"minimize": "得率"},
        {"weights": "得率=0"},
        {"require": "温度 + <= 3"},
        {"require": "温度 <="},
        {"require": "压力 <= 3"},
        {"require": "(温度 <= 3"},
        {"require": "温度 + 次数 <= 3"},
        {"require": ["温度 <= 80", "温度 >= 90"]},
        {"require": "材料 <= 3"},
        {"fix": "温度"},
        {"fix": "温度=高"},
        {"fix": "材料=金"},
        {"fix": "压力=3"},
        {"bounds": "温度=80"},
        {"bounds": "次数=2.2:2.8"},
        {"bounds": "温度=70:80", "fix": "温度=75"},
    ],
    ids=str,
)
def test_a_bad_goal_or_rule(model, limits):
    with pytest.raises(ValueError) as caught:
        optimize_table(model, **{"maximize": "得率"} | limits)
    in_chinese(message_of(caught.value))


def test_a_missing_column_is_named(model):
    with pytest.raises(ValueError) as caught:
        predict_table(model, written(runs().drop(columns="温度")))
    assert in_chinese(message_of(caught.value)) == "t.csv缺少模型所需的列“温度”。现有的列为次数、材料、得率。"


def test_a_damaged_model(model):
    model.save(path := Path("m.safetensors"))
    path.write_bytes(path.read_bytes()[:-4] + b"oops")
    with pytest.raises(ValueError, match="checksum") as caught:
        load(path)
    in_chinese(message_of(caught.value))


def test_a_model_too_large_for_a_formula():
    large = fit_table(runs(), **QUICK | {"hidden": "100,100", "epochs": 1}).model
    with pytest.raises(ValueError, match="needs") as caught:
        export(large, "m.txt")
    in_chinese(message_of(caught.value))


def test_a_question_survives_pickling_and_names_the_test_flag():
    with pytest.raises(OptionNeeded) as caught:
        fit_table(written(runs()), test_range="左上")
    question = pickle.loads(pickle.dumps(caught.value))
    assert question.option == "test_range"
    assert "--test-range" in question.args[0] and "--test-range" in in_chinese(message_of(question))


def test_the_notes_of_an_awkward_table():
    frame = with_cells("得率", None).assign(批次=1, 备注=None)
    frame.insert(0, "序号", range(1, 25))
    frame.insert(1, "日期", pd.date_range("2024-01-01", periods=24)[::-1])
    sources = [workbook(甲=frame, 乙=runs(9)), written(frame.to_csv(index=False).encode("gbk"))]
    for source in sources:
        table = read(source, targets="得率", ordered=True)
        title, remarks = report_headings(table)
        assert len(table.notes) >= 3 and len(table.left_out) >= 3
        for text in [title, *remarks]:
            in_chinese(text)


def test_the_notes_of_predict(model):
    lines = with_cells("材料", "金").assign(温度=500).to_csv(index=False).splitlines()
    notes = predict_table(model, written("\n".join([*lines[:9], ",,,", *lines[9:]]))).attrs["notes"]
    assert len([in_chinese(note) for note in notes]) >= 2


def test_the_notes_of_optimize(model):
    result = optimize_table(model, reach="得率=9000", require="温度 + 次数 <= 900")
    assert len([in_chinese(note) for note in result.notes]) == 3


def test_the_notes_of_suggest():
    frame = runs(12)
    frame.insert(0, "批次", 1)
    notes = suggest_table(written(frame), runs=1, n_jobs=1).attrs["notes"]
    assert "\n  未使用的列：批次（取值不变）。" in "".join(map(in_chinese, notes))
