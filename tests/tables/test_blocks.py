"""Sheets that hold more than one table."""

import datetime

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

from annealnet.tables import FileOptions, read_table
from annealnet.tables.formats import sheet_names
from annealnet.tables.grid import Block
from annealnet.tables.sheets import read_sheet
from annealnet.tables.stops import OptionNeeded

NAMES = ["speed", "feed", "wear"]
RUNS = np.random.default_rng(0).uniform(1, 9, (26, 3)).round(2).tolist()
FIT, CHECK = RUNS[:20], RUNS[20:]
GLOSSARY = [["item", 1, 2], ["means", "turning rate", "advance"], ["unit", "rpm", "mm"]]
LEVELS = [["factor", "low", "high"], ["speed", 1, 9], ["feed", 1, 9]]


def beside(left, right):
    return [[*row, None, *(right[at] if at < len(right) else [])] for at, row in enumerate(left)]


SHEETS = {
    "titled test block": ([["Fit"], NAMES, *FIT, [], ["Check"], NAMES, *CHECK], "A2:C22", ["A25:C31"]),
    "no empty row": ([NAMES, *FIT, ["Check"], NAMES, *CHECK], "A1:C21", ["A23:C29"]),
    "title alone": ([NAMES, *FIT, [], ["Check"], [], *CHECK], "A1:C21", ["A25:C30"]),
    "glossary": ([NAMES, *FIT, [], NAMES, *CHECK, [], *GLOSSARY], "A1:C21", ["A23:C29", "A31:C33"]),
    "levels above": ([*LEVELS, [], NAMES, *FIT], "A5:C25", ["A1:C3"]),
    "settings above": ([*([f"gain {key}", 5] for key in "abcdefg"), [], NAMES, *FIT], "A9:C29", ["A1:B7"]),
    "results below": ([NAMES, *FIT, [], ["slope", 2.5], ["R2", 0.9]], "A1:C21", ["A23:B24"]),
    "test block beside": (beside([NAMES, *FIT], [NAMES, *CHECK]), "A1:C21", ["E1:G7"]),
    "twin beside": (beside([NAMES, *FIT], [NAMES, *RUNS[6:]]), "A1:C21", ["E1:G21"]),
    "legend beside": (beside([NAMES, *FIT], [row[:2] for row in LEVELS]), "A1:C21", ["E1:F3"]),
}


@pytest.mark.parametrize("kind", ["xlsx", "csv"])
@pytest.mark.parametrize("case", SHEETS)
def test_the_first_real_table_is_read_and_the_others_are_named(save, save_book, case, kind):
    rows, main, others = SHEETS[case]
    width = max(map(len, rows))
    lines = [",".join(str(cell or "") for cell in [*row, *[""] * width][:width]) for row in rows]
    path = save_book(runs=rows) if kind == "xlsx" else save("\n".join(lines))
    table = read_table(path)
    assert (list(table), table.to_numpy().tolist()) == (NAMES, FIT)
    assert f"{main}, and not {', '.join(others)}." in table.attrs["notes"][0]
    sheet = read_sheet(path)
    assert (sheet.table.range, {block.range for block in sheet.blocks}) == (main, {main, *others})


@pytest.mark.parametrize(
    "rows",
    [
        [NAMES, *FIT, [], [], *CHECK],
        [NAMES, *FIT, NAMES, *CHECK],
        [NAMES, ["Batch 1"], *FIT, [], ["Batch 2"], *CHECK],
        [row for run in [NAMES, *RUNS] for row in (run, [])],
        [[a, None, b, c] for a, b, c in [NAMES, *RUNS]],
        [NAMES, *RUNS, [], ["Mean", 5, 5], ["SD", 2, 2], [], ["Source: our lab"]],
    ],
)
def test_gaps_and_repeated_headers_within_one_table_lose_no_row(save_book, rows):
    assert read_table(save_book(runs=rows)).to_numpy().tolist() == RUNS


def test_a_typo_after_an_empty_row_does_not_start_a_table(save_book):
    with pytest.raises(OptionNeeded, match="row 23, column 'feed': '18o'") as stop:
        read_table(save_book(runs=[NAMES, *FIT, [], [1, "18o", 2], *CHECK]))
    assert (stop.value.option, stop.value.choices) == ("missing", ("18o",))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("A25:C31", CHECK),
        ("$a$26:$c$31", CHECK),
        ("A1:C31", RUNS),
        ("B:C", [run[1:] for run in RUNS]),
        ("3:5", FIT[:3]),
        ("A2:A22,C2:C22", [run[::2] for run in FIT]),
    ],
)
def test_a_range_chooses(save_book, cells, expected):
    path = save_book(runs=SHEETS["titled test block"][0])
    assert read_table(path, FileOptions(range=cells)).to_numpy().tolist() == expected


def test_a_wrong_range_offers_the_right_ones(save_book):
    path = save_book(runs=SHEETS["titled test block"][0])
    with pytest.raises(OptionNeeded, match="nothing in H1:K9") as stop:
        read_table(path, FileOptions(range="H1:K9"))
    assert (stop.value.option, stop.value.choices) == ("range", ("A2:C22", "A25:C31"))
    for wrong in ("A1", "C9:A1", "A0:C9"):
        with pytest.raises(OptionNeeded, match="not a range"):
            read_table(path, FileOptions(range=wrong))


@pytest.mark.parametrize("text", ["A1:A1", "Z9:AA10", "AZ1:ZZ2", "AAA1:XFD1048576"])
def test_a_range_comes_back(text):
    assert Block.parse(text).range == text


def test_a_sheet_is_shown_as_it_is(save, save_book):
    path = save_book(cover=[["See overleaf"]], runs=[[], [None, *NAMES], *([None, *run] for run in FIT)])
    sheet = read_sheet(path, max_rows=2)
    assert (sheet_names(path), sheet.name, sheet.shape) == (["cover", "runs"], "runs", (22, 4))
    assert (sheet.rows, sheet.table.range) == ([[""] * 4, ["", *NAMES]], "B2:D22")
    assert read_sheet(path, FileOptions(range="C:Z")).table.range == "C1:D22"
    assert sheet_names(save("a,b\n1,2\n")) == []
    assert read_sheet("example:iris").rows[1] == ["5.1", "3.5", "1.4", "0.2", "setosa"]


def test_two_sheets_are_joined_by_position_or_by_their_ids(save_book):
    inputs = [["id", "speed"], *([f"s{at}", run[0]] for at, run in enumerate(FIT))]
    shuffled = [["id", "wear"], *reversed([[f"s{at}", run[2]] for at, run in enumerate(FIT)])]
    gappy = [[run[2]] if at != 3 else [] for at, run in enumerate(FIT)]
    path = save_book(X=inputs, Y=shuffled, gappy=gappy, short=gappy[:9])
    wear = [run[2] for run in FIT]
    assert read_table(path, FileOptions("X,Y"))["wear"].tolist() == wear
    np.testing.assert_array_equal(
        read_table(path, FileOptions("1,3"))["column 3"], [*wear[:3], np.nan, *wear[4:]]
    )
    with pytest.raises(ValueError, match=r"sheet X has 20 rows of data and .*sheet short has 8"):
        read_table(path, FileOptions("X,short"))


@pytest.mark.parametrize(
    "names", [[datetime.time(hour) for hour in (1, 2, 5)], ["2024-01", "2024-02", "2024-03"]]
)
def test_times_and_dates_above_plain_numbers_are_names(save_book, names):
    table = read_table(save_book(load=[["site", *names], *([f"s{at}", *run] for at, run in enumerate(FIT))]))
    assert (list(table), len(table)) == (["site", *map(str, names)], 20)


@pytest.mark.parametrize("labels", [["low", "high"] * 10, [f"S{at}" for at in range(20)]])
def test_min_and_max_are_statistics_only_if_their_numbers_are(save_book, labels):
    rows = [["level", *NAMES], *([label, *run] for label, run in zip(labels, FIT, strict=True))]
    levels = [["min", *CHECK[0]], ["max", *CHECK[1]]]
    statistics = [
        ["min", *np.min(FIT, 0)],
        ["max", *np.max(FIT, 0)],
        ["SD", *np.std(FIT, 0, ddof=1).round(1)],
    ]
    assert len(read_table(save_book(runs=rows + levels))) == 22
    assert len(read_table(save_book(runs=rows + statistics))) == 20


def test_formulas_without_results_ask_for_a_recalculation(save_book, tmp_path):
    rows = [NAMES, *([a, b, f"=A{at}*B{at}"] for at, (a, b, _) in enumerate(FIT, 2))]
    with xlsxwriter.Workbook(tmp_path / "zeros.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(rows):
            sheet.write_row(at, 0, row)
    for path in (save_book(cover=[], runs=rows[1:]), tmp_path / "zeros.xlsx"):
        with pytest.raises(ValueError, match=r"formulas without results.*recalculated"):
            read_table(path)
        assert read_table(path, FileOptions(range="A:B")).shape == (20, 2)


def test_a_total_at_the_end_is_no_sample_even_if_it_is_out_of_date(save_book):
    rows = [["name", *NAMES], *([f"S{at}", *run] for at, run in enumerate(FIT)), ["Total", 90, 90, 90]]
    assert len(read_table(save_book(runs=rows))) == 20


@pytest.mark.parametrize("seed", range(20))
def test_empty_rows_and_gaps_scattered_through_one_table_lose_no_row(save, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(RUNS, columns=NAMES).mask(rng.random((26, 3)) < 0.1)
    frame.insert(rng.integers(4), "name", [f"S{at}" for at in range(26)])
    frame.insert(rng.integers(5), "metal", rng.choice(["tin", "iron", "zinc", "lead"], 26))
    lines = frame.to_csv(index=False, na_rep=rng.choice(["", "NA", "-"])).splitlines(keepends=True)
    text = "".join(line + "\n" * (rng.random() < 0.3) for line in lines)
    assert read_table(save(text))["name"].tolist() == frame["name"].tolist()


def test_the_sheet_shows_the_table_that_is_read(save_book):
    path = save_book(runs=[NAMES, ["Batch 1"], *FIT, [], ["Batch 2"], *CHECK])
    sheet = read_sheet(path)
    assert (
        [block.range for block in sheet.blocks] == [sheet.table.range] == [f"A1:C{len(FIT) + len(CHECK) + 4}"]
    )
    assert read_sheet(path, FileOptions(range="A1:B9，C1:C9")).table.range == "A1:B9"
