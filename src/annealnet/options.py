"""Each command's options, declared once for the command line and for Python.

An option left at None is worked out from the table. This module imports nothing heavy, as `--help` reads it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, cast

from annealnet.files import StrPath
from annealnet.translation import Message, check_language

Task = Literal["classification", "regression"]
Decimal = Literal[".", ","]
FIGURE_FORMATS = ("svg", "png", "pdf", "tiff")
MOST_STEPS = 10_000
LAST_SEED = 2**32 - 1


class Flag(NamedTuple):
    """How an option appears on the command line."""

    panel: str
    help: str
    typed_as: Any  # str, int, float, bool, Path or list[str]
    metavar: str | None = None
    name: str | None = None  # if it is not the field's
    least: int | None = None
    most: int | None = None

    def spelt(self, field_name: str) -> str:
        return self.name or f"--{field_name.replace('_', '-')}"


# Translated, these name the app's field beside the flag.
_FIELD_FLAGS = {
    "test": Message("--test"),
    "holdout": Message("--holdout"),
    "folds": Message("--folds"),
    "textbook": Message("--textbook"),
    "population": Message("--population"),
    "generations": Message("--generations"),
    "epochs": Message("--epochs"),
    "learning_rate": Message("--learning-rate"),
}


def flag_of(name: str) -> str:
    """An option as a message names it."""
    return _FIELD_FLAGS.get(name) or f"--{name.replace('_', '-')}"


def option(default: Any, flag: Flag) -> Any:
    return field(default=default, metadata={"flag": flag})


@dataclass(frozen=True)
class Options:
    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some options changed. Each may go by its field's name or by its flag's."""
        names = {own.name: own.name for own in fields(self)}
        flags = {own.metadata["flag"].name: own.name for own in fields(self) if own.metadata["flag"].name}
        names |= {flag.split("/")[0].removeprefix("--").replace("-", "_"): own for flag, own in flags.items()}
        for name in changes.keys() - names.keys():
            close = get_close_matches(name, names, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The options are {', '.join(names)}."
            raise TypeError(f"There is no option {name!r}. {hint}")
        return replace(self, **{names[name]: value for name, value in changes.items()})

    def __post_init__(self) -> None:
        """Let one value stand for a list of one."""
        for name in (own.name for own in fields(self) if own.metadata["flag"].typed_as == list[str]):
            value = getattr(self, name)
            values = (
                [] if value is None else [value] if isinstance(value, (str, int, float, PathLike)) else value
            )
            object.__setattr__(self, name, values if isinstance(values, Mapping) else tuple(values))


_FILE, _COLUMNS, _NETWORK = "File format (detected unless given)", "Columns", "Network"
_HELD_OUT, _COMPARISON, _OUTPUT, _RUNNING = "Held-out rows", "Comparison", "Output", "Running"
_CLASSIC = "Classic settings"
_SERIES, _NO_LAGS = "Time series", ("0", "", "None", "()", "[]")

# Flags that several commands have.
_SEED = Flag(_RUNNING, "The same seed gives the same result.", int, "N", least=0, most=LAST_SEED)
_JOBS = Flag(_RUNNING, "Cores to use. Default: all.", int, "N", "--jobs")
_DROP = Flag(_COLUMNS, "Leave this column out.", list[str], "COL")
_CATEGORICAL = Flag(_COLUMNS, "Read this column as categories.", list[str], "COL")
_SHEET_OUT = Flag(_OUTPUT, "A .csv or .xlsx file. Default: CSV on stdout.", Path, "FILE")


@dataclass(frozen=True)
class FileOptions(Options):
    """How a file is written."""

    sheet: str | int | None = option(
        None,
        Flag(_FILE, "A sheet or a .mat variable; or two, for inputs and targets, like X,Y.", str, "NAME"),
    )
    encoding: str | None = option(None, Flag(_FILE, "Such as utf-8, gbk or big5.", str, "NAME"))
    separator: str | None = option(None, Flag(_FILE, "One character, tab or space.", str, "CHAR"))
    header: bool | None = option(
        None, Flag(_FILE, "Whether names head the columns.", bool, name="--header/--no-header")
    )
    decimal: Decimal | None = option(None, Flag(_FILE, "The decimal mark.", str, "[.|,]"))
    day_first: bool | None = option(
        None, Flag(_FILE, "How to read 01/02/2024.", bool, name="--day-first/--month-first")
    )
    missing: Sequence[str] = option((), Flag(_FILE, "Read this as an empty cell.", list[str], "TEXT"))
    range: str | None = option(None, Flag(_FILE, "The cells to read, like A1:I20.", str, "CELLS"))

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "missing", tuple(map(str, self.missing)))
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"The decimal mark is a point or a comma, not {self.decimal!r}.")


@dataclass(frozen=True)
class Choices(Options):
    """What the columns are for. A column is given by name, by position from 1, or in a range like "8-16"."""

    targets: Sequence[str | int] = option(
        (),
        Flag(
            _COLUMNS,
            "What to predict: a name, a position from 1 or a range like 8-16. Default: the last.",
            list[str],
            "COL",
            "--target",
        ),
    )
    task: Task | None = option(None, Flag(_COLUMNS, "classification or regression.", str, "NAME"))
    drop: Sequence[str | int] = option((), _DROP)
    keep: Sequence[str | int] = option(
        (), Flag(_COLUMNS, "Use this column though it looks like an ID.", list[str], "COL")
    )
    categorical: Sequence[str | int] = option((), _CATEGORICAL)
    targets_from: Any = option(None, Flag(_COLUMNS, "The targets are in this file.", str, "FILE"))


@dataclass(frozen=True)
class SeriesOptions(Options):
    """Any of these makes the table a time series."""

    horizon: int | None = option(
        None,
        Flag(
            _SERIES, "Train to forecast H steps ahead, and score it so.", int, "H", least=1, most=MOST_STEPS
        ),
    )
    lags: int | str | Sequence[int] = option(
        0, Flag(_SERIES, "The target's last N values are inputs; or chosen ones, like 1,2,24,168.", str, "N")
    )
    season: int | None = option(
        None,
        Flag(_SERIES, "Rows in a season; 1 for none. Default: from the dates or values.", int, "N", least=1),
    )

    @property
    def is_series(self) -> bool:
        return self.horizon is not None or self.season is not None or str(self.lags) not in _NO_LAGS


@dataclass(frozen=True)
class SplitOptions(SeriesOptions):
    """How the rows relate, which decides how they are held out."""

    group: str | int | None = option(
        None, Flag(_HELD_OUT, "Hold out together the rows that share a value here.", str, "COL")
    )
    ordered: bool = option(False, Flag(_HELD_OUT, "The rows are in time order: hold out later ones.", bool))
    time: str | int | None = option(
        None, Flag(_HELD_OUT, "Put the rows in order by this column, and hold out later ones.", str, "COL")
    )
    shuffle: bool = option(
        False, Flag(_HELD_OUT, "The rows are unrelated, whatever they look like: hold out any.", bool)
    )


@dataclass(frozen=True)
class HoldOutOptions(Options):
    """Where the rows of a separate test set lie."""

    test: Any = option(None, Flag(_HELD_OUT, "Score on this table, which training never sees.", str, "FILE"))
    test_sheet: str | int | None = option(
        None, Flag(_HELD_OUT, "The sheet that holds the test rows.", str, "NAME")
    )
    test_range: str | None = option(
        None, Flag(_HELD_OUT, "The cells that hold the test rows, like A25:I32.", str, "CELLS")
    )
    test_targets_from: Any = option(
        None, Flag(_HELD_OUT, "The test rows' targets are in this file.", str, "FILE")
    )

    @property
    def has_test(self) -> bool:
        return any(place is not None for place in (self.test, self.test_sheet, self.test_range))


@dataclass(frozen=True)
class NetworkOptions(Options):
    """The estimators' parameters that `fit` and `compare` share."""

    hidden: Sequence[int] | int | str | None = option(
        None, Flag(_NETWORK, "Units in each hidden layer, like 12 or 32,16; or search.", str, "SIZES")
    )
    activation: str | None = option(None, Flag(_NETWORK, "tanh, logistic, relu or silu.", str, "NAME"))
    n_networks: int | None = option(
        None, Flag(_NETWORK, "How many networks to train and average.", int, "N", "--networks", least=1)
    )
    solver: str | None = option(
        None, Flag(_NETWORK, "For backpropagation: sgd, adam, lbfgs or lm.", str, "NAME")
    )
    scaling: str | None = option(
        None,
        Flag(
            _NETWORK,
            "Of the inputs: minmax, minmax-narrow, zscore, robust, quantile, none or search.",
            str,
            "NAME",
        ),
    )
    class_weight: Mapping[Any, float] | str | None = option(
        None, Flag(_NETWORK, "balanced, or weights like sick=5,well=1.", str, "WEIGHTS")
    )


@dataclass(frozen=True)
class ReportOptions(Options):
    """What to write for readers, and in which language."""

    report: Sequence[StrPath] | StrPath | None = option(
        (), Flag(_OUTPUT, "Write a report: .html, .docx, or .xlsx for its tables.", list[str], "FILE")
    )
    figures: StrPath | None = option(
        None, Flag(_OUTPUT, "Write each figure, and its numbers as CSV.", Path, "DIR")
    )
    figure_formats: Sequence[str] | str = option(
        ",".join(FIGURE_FORMATS), Flag(_OUTPUT, "The formats for --figures.", str, "A,B")
    )
    language: str | None = option(
        None, Flag(_OUTPUT, "Of the verdict, the report and the figures: en or zh.", str, "CODE")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        figure_formats(self.figure_formats)
        check_language(self.language)

    @property
    def reports(self) -> tuple[StrPath, ...]:
        return cast(tuple[StrPath, ...], self.report)


def figure_formats(given: Sequence[str] | str) -> list[str]:
    """The formats in a list, or in text such as "pdf,tiff"."""
    names = [name.strip(" .").lower() for name in (given.split(",") if isinstance(given, str) else given)]
    names = ["tiff" if name == "tif" else name for name in names]
    if not names or set(names) - set(FIGURE_FORMATS):
        raise ValueError(f"The figure formats are {', '.join(FIGURE_FORMATS)}; got {given!r}.")
    return names


@dataclass(frozen=True)
class ClassicOptions(Options):
    """The settings that papers tabulate, for every named method that has a use for them."""

    textbook: bool = option(
        False, Flag(_CLASSIC, "Run each hybrid as papers do: one search without gradients, then BP.", bool)
    )
    population: int | None = option(
        None, Flag(_CLASSIC, "Networks in a search. Default: 8 in a hybrid, or 30 with --textbook.", int, "N")
    )
    generations: int | None = option(
        None, Flag(_CLASSIC, "Rounds of a search. Default: 6 in a hybrid, or 50 with --textbook.", int, "N")
    )
    weight_limit: float | None = option(
        None, Flag(_CLASSIC, "A search keeps every weight within ± this.", float, "SIZE")
    )
    epochs: int | None = option(
        None, Flag(_CLASSIC, "Passes of backpropagation. Default: from the table.", int, "N")
    )
    learning_rate: float | None = option(
        None, Flag(_CLASSIC, "Of backpropagation, by Adam unless --solver is sgd.", float, "RATE")
    )


@dataclass(frozen=True)
class StudyOptions(
    ReportOptions, FileOptions, Choices, SplitOptions, HoldOutOptions, NetworkOptions, ClassicOptions
):
    """What `fit` and `compare` share."""

    holdout: float | None = option(
        None, Flag(_HELD_OUT, "Score on one split that holds out this share, like 0.3.", float, "SHARE")
    )
    seed: int = option(0, _SEED)
    n_jobs: int | None = option(None, _JOBS)


@dataclass(frozen=True)
class FitOptions(StudyOptions):
    method: Any = option(
        "auto",
        Flag(
            _NETWORK,
            "auto, bayes or bp; a hybrid: sa-bp, ga-bp, pso-bp, de-bp, gwo-bp, woa-bp or ssa-bp; or "
            "multi-start-bp, ga, pso, statistical, boltzmann, cauchy or bp-cauchy.",
            str,
            "NAME",
        ),
    )
    effort: str = option(
        "normal", Flag(_NETWORK, "quick, normal or thorough: time against accuracy.", str, "LEVEL")
    )
    objective: Any = option(
        None, Flag(_NETWORK, "A score to tune for after training, such as f1 or mae.", str, "NAME")
    )
    folds: int | None = option(
        None,
        Flag(_HELD_OUT, "Default: 5 up to 2,500 rows, else one split. 0 skips scoring.", int, "K", least=0),
    )
    out: StrPath | None = option(
        None, Flag(_OUTPUT, "Default: a new file named after the table.", Path, "MODEL")
    )
    max_time: float | None = option(
        None, Flag(_RUNNING, "A limit on all the training together.", float, "SECONDS")
    )


@dataclass(frozen=True)
class CompareOptions(StudyOptions):
    methods: Sequence[str] | Mapping[str, Any] | str = option(
        "bp,sa-bp,ga-bp,pso-bp",
        Flag(
            _COMPARISON,
            "Training methods, and rivals: rf, svr, gp, pls, quadratic, xgboost, lightgbm, catboost. "
            "Multi-start BP and the baselines are always added.",
            str,
            "A,B",
        ),
    )
    reference: str | None = option(
        None,
        Flag(_COMPARISON, "Test each of the others against this. Default: bp, or the first.", str, "NAME"),
    )
    all_pairs: bool = option(False, Flag(_COMPARISON, "Test every pair, with less power for each.", bool))
    metric: str | None = option(
        None, Flag(_COMPARISON, "The score to test. Default: rmse, or a form of accuracy.", str, "NAME")
    )
    budget: float | None = option(
        None, Flag(_COMPARISON, "Passes over the training rows for each network.", int, "PASSES", least=1)
    )
    folds: int | None = option(None, Flag(_HELD_OUT, "Default: 5, or 10 in time order.", int, "K", least=2))
    repeats: int | None = option(
        None, Flag(_HELD_OUT, "Default: 5; 2 in time order or over 2,500 rows.", int, "N", least=1)
    )
    scheduler: str | None = option(
        None, Flag(_RUNNING, "Send the runs to this Dask scheduler.", str, "ADDRESS")
    )
    store: StrPath | None = option(
        None, Flag(_RUNNING, "Keep finished runs here, to reuse even after the end.", Path, "DIR")
    )


@dataclass(frozen=True)
class PredictOptions(FileOptions):
    out: StrPath | None = option(None, _SHEET_OUT)
    interval: float | None = option(
        None, Flag(_OUTPUT, "Add bounds that hold this share of true values, like 0.9.", float, "COVERAGE")
    )
    ahead: int = option(
        0,
        Flag(
            _OUTPUT,
            "For a time series: forecast N steps past the last row.",
            int,
            "N",
            least=0,
            most=MOST_STEPS,
        ),
    )
    with_table: bool = option(
        False, Flag(_OUTPUT, "Put the table's own columns before the predictions.", bool, name="--with-table")
    )


_GOALS, _SETTINGS = "Goals", "Allowed settings"
Assigned = Sequence[str] | Mapping[str, Any]  # as typed, like "heat=90"; or as `optimize` takes them


@dataclass(frozen=True)
class PlanOptions(Options):
    """What `optimize`, `suggest` and `design` share."""

    require: Sequence[str] = option(
        (), Flag(_SETTINGS, 'A rule, like "A+B<=60" or "water/cement>=0.4".', list[str], "RULE")
    )
    whole: Sequence[str] = option((), Flag(_SETTINGS, "Keep this input a whole number.", list[str], "COL"))
    seed: int = option(0, _SEED)


@dataclass(frozen=True)
class GoalOptions(PlanOptions):
    """What `optimize` and `suggest` share."""

    maximize: Sequence[str] = option((), Flag(_GOALS, "Make this as high as can be.", list[str], "COL"))
    minimize: Sequence[str] = option((), Flag(_GOALS, "Make this as low as can be.", list[str], "COL"))
    reach: Assigned = option((), Flag(_GOALS, "A target and its wanted value.", list[str], "COL=VALUE"))
    weights: Assigned = option(
        (), Flag(_GOALS, "How much one of several goals counts. Default: 1.", list[str], "COL=N", "--weight")
    )
    fix: Assigned = option((), Flag(_SETTINGS, "Hold an input at a value.", list[str], "COL=VALUE"))
    bounds: Assigned = option(
        (),
        Flag(
            _SETTINGS,
            "Limit an input or a target; an end may be blank. For labels: COL=A,B.",
            list[str],
            "COL=LOW:HIGH",
            "--bound",
        ),
    )
    continuous: Sequence[str] = option(
        (), Flag(_SETTINGS, "Let this input take fractions, though it never had any.", list[str], "COL")
    )
    keep_sums: bool = option(
        True,
        Flag(_SETTINGS, "Keep a sum that is the same in every row.", bool, name="--keep-sums/--ignore-sums"),
    )


@dataclass(frozen=True)
class OptimizeOptions(ReportOptions, GoalOptions, FileOptions):
    data: Any = option(
        None, Flag(_OUTPUT, "The runs, to measure the distance to and mark in figures.", str, "TABLE")
    )
    out: StrPath | None = option(
        None, Flag(_OUTPUT, "Write the Pareto front, or the optima, as .csv or .xlsx.", Path, "FILE")
    )


@dataclass(frozen=True)
class SuggestOptions(GoalOptions, FileOptions):
    targets: Sequence[str | int] = option(
        (), Flag(_COLUMNS, "A measured result, besides those with a goal.", list[str], "COL", "--target")
    )
    drop: Sequence[str | int] = option((), _DROP)
    keep: Sequence[str | int] = option(
        (), Flag(_COLUMNS, "This is an input, though it looks like an ID or a result.", list[str], "COL")
    )
    categorical: Sequence[str | int] = option((), _CATEGORICAL)
    runs: int = option(4, Flag(_OUTPUT, "How many runs to suggest.", int, "N", least=1))
    out: StrPath | None = option(None, _SHEET_OUT)
    all_runs: bool = option(False, Flag(_OUTPUT, "Begin the sheet with the runs so far.", bool))
    n_jobs: int | None = option(None, _JOBS)


@dataclass(frozen=True)
class DesignOptions(PlanOptions):
    factors: Assigned = option(
        (),
        Flag(
            _COLUMNS,
            "A factor and its range, like heat=60:140; or its levels, like metal=iron,tin.",
            list[str],
            "NAME=LOW:HIGH",
            "--factor",
        ),
    )
    targets: Sequence[str] = option(
        (), Flag(_COLUMNS, "Add an empty column for this result.", list[str], "NAME", "--target")
    )
    kind: str = option(
        "space-filling",
        Flag(
            _SETTINGS,
            "space-filling, box-behnken, central-composite, face-centred, mixture or d-optimal.",
            str,
            "NAME",
        ),
    )
    total: float | None = option(
        None, Flag(_SETTINGS, "What the numeric factors add up to. For a mixture: 100, or 1.", float, "SUM")
    )
    runs: int | None = option(None, Flag(_OUTPUT, "Default: what suits the kind.", int, "N", least=2))
    out: StrPath | None = option(None, _SHEET_OUT)


_ROUTE, _SEARCH = "Route", "Search"


@dataclass(frozen=True)
class TourOptions(FileOptions):
    out: StrPath | None = option(None, Flag(_OUTPUT, "Save the route as .tour, .csv or .xlsx.", Path, "FILE"))
    plot: StrPath | None = option(
        None, Flag(_OUTPUT, "Draw the route and the cooling history.", Path, "FILE")
    )
    start: str | None = option(None, Flag(_ROUTE, "The first city: a name, or a number from 1.", str, "CITY"))
    end: str | None = option(None, Flag(_ROUTE, "The last city of an open route.", str, "CITY"))
    open: bool = option(False, Flag(_ROUTE, "Do not return to the start.", bool))
    fixed_edges: Sequence[Any] = option(
        (), Flag(_ROUTE, "Two cities that must follow each other.", list[str], "A,B", "--fixed-edge")
    )
    initial_order: StrPath | None = option(
        None, Flag(_SEARCH, "Improve the route in this .tour file.", Path, "FILE")
    )
    target: float | None = option(None, Flag(_SEARCH, "Stop at a route this short.", float, "LENGTH"))
    max_time: float | None = option(
        None, Flag(_SEARCH, "Search for this long. Default: an effort that suits the size.", float, "SECONDS")
    )
    max_steps: int | None = option(None, Flag(_SEARCH, "Steps for each chain.", int, "N"))
    method: str = option(
        "auto", Flag(_SEARCH, "auto, or classic: the textbook annealing by single moves.", str, "NAME")
    )
    moves: str | None = option(None, Flag(_SEARCH, "For classic: any of swap,reverse,insert.", str, "A,B"))
    seed: int = option(0, Flag(_SEARCH, "Fixes the result.", int, "N", least=0))
    n_jobs: int = option(1, Flag(_SEARCH, "Chains, each on a thread; -1 for every core.", int, "N", "--jobs"))
    coordinates: str | None = option(
        None, Flag(_COLUMNS, "The columns of x,y or latitude,longitude.", str, "A,B")
    )
    name: str | None = option(None, Flag(_COLUMNS, "The column of names.", str, "COL"))
    metric: str | None = option(
        None, Flag(_COLUMNS, "euclidean or geographic. Default: as the headings suggest.", str, "NAME")
    )
    matrix: bool = option(False, Flag(_COLUMNS, "The table is a matrix of distances.", bool))
    zero: str | None = option(
        None, Flag(_COLUMNS, "What 0 means in a matrix: distance or no-road.", str, "NAME")
    )
    pairs: bool = option(False, Flag(_COLUMNS, "Each row lists several places: x y x y.", bool))

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, choices in (("metric", ("euclidean", "geographic")), ("zero", ("distance", "no-road"))):
            if (value := vars(self)[name]) not in (None, *choices):
                raise ValueError(f"--{name} is {' or '.join(choices)}; got {value!r}.")

    @property
    def describes_columns(self) -> bool:
        return any((self.coordinates, self.name, self.metric, self.matrix, self.pairs, self.zero))
