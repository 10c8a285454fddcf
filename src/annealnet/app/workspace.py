"""One browser tab's work, and what can be done to it. Each action calls the workflow on a job's thread."""

import os
import re
import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from annealnet.app.findings import Findings
from annealnet.app.jobs import Job
from annealnet.app.uploads import Upload, options_for
from annealnet.models.estimator import NetEstimator
from annealnet.models.loading import load
from annealnet.models.model import Regressor
from annealnet.options import (
    CompareOptions,
    FitOptions,
    OptimizeOptions,
    Options,
    PredictOptions,
    SuggestOptions,
)
from annealnet.studies.evaluation import Interrupted
from annealnet.translation import Message, translated
from annealnet.workflow.comparing import compare_table
from annealnet.workflow.exploring import COVERAGE, setting_of
from annealnet.workflow.fitting import fit_table
from annealnet.workflow.optimizing import optimize_table
from annealnet.workflow.planning import suggest_table
from annealnet.workflow.predicting import predict_table
from annealnet.workflow.publishing import report_headings

MODEL_SUFFIX = ".safetensors"
_FLAGS = r"(?<=\.) (Pass|See) --.*?\.(?=\s|$)|（--[^）]*）"  # the page has controls in their place


class Call(NamedTuple):
    """A command that was carried out, with files under the names that the user knows."""

    arguments: list[str]
    options: Options


class Workspace:
    """A result is replaced only by a newer one of its kind, so a failure loses nothing.

    Attributes:
        revision: Rises whenever the page has to be drawn anew.
        settings: The options of `fit`, `compare`, `predict` and `suggest` that the page offers.
        goals: Those of `optimize` and `suggest`, as they would be typed.
        setting: The inputs at which the model is being explored.
        output: The target or class that its curves show.
    """

    def __init__(self, folder: Path, language: str) -> None:
        self.folder, self.language = folder, language
        self.step, self.revision = "data", 0
        self.job: Job | None = None
        self.problem: str | None = None
        self.uploads: list[Upload] = []
        self.upload: Upload | None = None
        self.settings: dict[str, Any] = {}
        self.goals: dict[str, Any] = {}
        self.setting: dict[str, Any] = {}
        self.output = ""
        self.unfolded: set[str] = set()
        self.model: NetEstimator | None = None
        self.model_name = "model"
        self.trained_on: Upload | None = None
        self.findings: dict[str, Findings] = {}
        self.sheets: dict[str, pd.DataFrame] = {}
        self.calls: dict[str, Call] = {}
        self.latest = "fit"
        self.downloads: deque[tuple[bytes, str]] = deque()

    def changed(self) -> None:
        self.revision += 1

    def stop(self) -> None:
        if self.job:
            self.job.stop.set()

    def new_path(self, name: str) -> Path:
        """A place of its own for a file. Of a name from the browser, only plain characters are used."""
        plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(" .")
        return Path(tempfile.mkdtemp(dir=self.folder), plain[-80:] or "table")

    def shown(self, text: str) -> str:
        """A message in the tab's language, without the folders of uploads, and without advice on flags."""
        folders = rf"{re.escape(f'{self.folder}{os.sep}')}\w+{re.escape(os.sep)}"
        return re.sub(f"{folders}|{_FLAGS}", "", translated(text))

    def open(self, source: str) -> None:
        """Take a table or a saved model."""

        def read(_: Job) -> None:
            if source.lower().endswith(MODEL_SUFFIX):
                self._adopt(load(source), Path(source).stem, None)
                self.step = "explore"
            else:
                self.uploads.append(upload := Upload.read(source, {}))
                self.upload, self.step = upload, "data"

        self._start(Message("Reading the file…"), read)

    def correct(self, **corrections: Any) -> None:
        """Read the table again with other options."""
        old = self._upload()

        def read(_: Job) -> None:
            self.upload = Upload.read(old.source, old.corrections | corrections)
            self.uploads = [self.upload if own is old else own for own in self.uploads]

        self._start(Message("Reading the file…"), read)

    def fit(self) -> None:
        upload, settings = self._upload(), dict(self.settings)

        def train(job: Job) -> None:
            options = options_for(FitOptions, upload.corrections | settings)
            try:
                result = fit_table(upload.source, options=options, progress=job.progress, stop=job.stop)
            except Interrupted as interruption:
                if interruption.model is not None:
                    self._adopt(interruption.model, f"{upload.stem}.interrupted", upload)
                return
            self._adopt(result.model, upload.stem, upload)
            self._note("fit", [upload.name], replace(options, out=self.model_file))
            if result.evaluation:
                self.findings["fit"] = Findings(
                    result.evaluation, *report_headings(result.table), result.notes
                )
                self.latest = "fit"

        self.step = "train"
        self._start(Message("Training…"), train, can_stop=True)

    def compare(self) -> None:
        upload, settings = self._upload(), dict(self.settings)

        def train(job: Job) -> None:
            options = options_for(CompareOptions, upload.corrections | settings)
            result = compare_table(upload.source, options=options, progress=job.progress, stop=job.stop)
            self.findings["compare"] = Findings(result, *report_headings(result.source), result.notes)
            self._note("compare", [upload.name], options)
            self.latest = "compare"

        self._start(Message("Comparing methods…"), train, can_stop=True)

    def predict(self, source: str) -> None:
        model = self._model()

        def predict(job: Job) -> None:
            has_intervals = isinstance(model, Regressor) and not model.interrupted_
            given = {"ahead": self.settings.get("ahead") if model.lags_ else None}
            options = options_for(PredictOptions, given | {"interval": COVERAGE if has_intervals else None})
            self.sheets["predict"] = predict_table(
                model, source, options=options, progress=job.progress, stop=job.stop
            )
            self._note(
                "predict", [self.model_file, Path(source).name], replace(options, out="predictions.xlsx")
            )

        self._start(Message("Predicting…"), predict, can_stop=True)

    def optimize(self) -> None:
        model, goals = self._model(), dict(self.goals)

        def search(job: Job) -> None:
            options = options_for(OptimizeOptions, goals)
            result = optimize_table(model, options=options, progress=job.progress, stop=job.stop)
            self.findings["optimize"] = Findings(result, None, result.notes)
            self._note("optimize", [self.model_file], options)

        self._start(Message("Searching for the best settings…"), search, can_stop=True)

    def suggest(self) -> None:
        upload, goals = self.trained_on or self._upload(), dict(self.goals)

        def choose(job: Job) -> None:
            table = upload.table
            columns = {"targets": table.targets, "keep": upload.corrections.get("keep")} if table else {}
            options = options_for(SuggestOptions, upload.corrections | columns | goals)
            self.sheets["suggest"] = suggest_table(
                upload.source, options=options, progress=job.progress, stop=job.stop
            )
            self._note("suggest", [upload.name], replace(options, out="next-runs.xlsx"))

        self._start(Message("Choosing the next runs…"), choose, can_stop=True)

    def download(self, name: str, write: Callable[[Path], object]) -> None:
        """Have `write` make a file, and hand it to the browser."""

        def make(_: Job) -> None:
            write(path := self.new_path(name))
            self.downloads.append((path.read_bytes(), path.name))
            path.unlink()

        self._start(Message("Preparing the file…"), make)

    def draw(self, findings: Findings) -> None:
        """Begin its report in this language, beside whatever else is running."""
        if self.language not in findings.begun:
            findings.begun.add(self.language)
            Job("", can_stop=False).start(lambda _: findings.draw(), self.language, self._report_problem)

    @property
    def model_file(self) -> str:
        return self.model_name + MODEL_SUFFIX

    def _adopt(self, model: NetEstimator, name: str, upload: Upload | None) -> None:
        """What was found with the earlier model is not true of this one."""
        is_alike = self.model is not None and (self.model.schema_, self.model.output_names_) == (
            model.schema_,
            model.output_names_,
        )
        self.setting, self.goals = setting_of(model), self.goals if is_alike else {}
        self.output = model.output_names_[0]
        self.model, self.model_name, self.trained_on = model, name, upload
        for results in (self.findings, self.sheets, self.calls):
            for command in ("fit", "predict", "optimize", "suggest"):
                results.pop(command, None)

    def _note(self, command: str, arguments: list[str], options: Options) -> None:
        files = {
            name: Path(path).name for name in ("test", "targets_from") if (path := vars(options).get(name))
        }
        self.calls[command] = Call(arguments, options.updated(files))

    def _upload(self) -> Upload:
        assert self.upload is not None, "the page offers this only once there is a table"
        return self.upload

    def _model(self) -> NetEstimator:
        assert self.model is not None, "the page offers this only once there is a model"
        return self.model

    def _start(self, title: str, work: Callable[[Job], None], can_stop: bool = False) -> None:
        if self.job:
            self._report_problem(Message("Wait for the work under way, or stop it."))
            return

        def ended(problem: str | None) -> None:
            self.job, self.problem = None, problem
            self.changed()

        self.job, self.problem = Job(title, can_stop), None
        self.job.start(work, self.language, ended)

    def _report_problem(self, problem: str | None) -> None:
        if problem:
            self.problem = problem
            self.changed()
