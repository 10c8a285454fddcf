"""One browser tab's work, and what can be done to it. Each action calls the workflow on a job's thread."""

import os
import re
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import Any, NamedTuple

from annealnet.app.findings import Findings
from annealnet.app.flags import without_flags
from annealnet.app.jobs import Job, message_for
from annealnet.app.study import MODEL_SUFFIX, Call, Predicted, Study
from annealnet.app.uploads import Upload, amended, options_for
from annealnet.models.loading import load
from annealnet.models.model import Regressor
from annealnet.options import CompareOptions, FitOptions, OptimizeOptions, PredictOptions, SuggestOptions
from annealnet.studies.evaluation import Interrupted
from annealnet.tables import OptionNeeded, sheet_names
from annealnet.translation import Message, translated
from annealnet.workflow.comparing import compare_table
from annealnet.workflow.exploring import COVERAGE
from annealnet.workflow.fitting import fit_table
from annealnet.workflow.optimizing import optimize_table
from annealnet.workflow.planning import suggest_table
from annealnet.workflow.predicting import predict_table
from annealnet.workflow.publishing import report_headings

_BUSY = Message("Wait for the work under way, or stop it.")

Answer = Callable[[str, Any], object]  # takes an option and a value for it, and tries again


class Question(NamedTuple):
    stop: OptionNeeded
    answer: Answer
    is_training: bool = True


def _in_turn(action: Callable[..., None]) -> Callable[..., None]:
    """An action waits for a job that is nearly over: a reading, or one that has been told to stop."""

    @wraps(action)
    def take_turn(work: "Workspace", *arguments: Any, **options: Any) -> None:
        with work._turns:
            if work.job is None:
                action(work, *arguments, **options)
            elif work.job.can_stop and not work.job.stop.is_set():
                work.report(_BUSY)
            else:
                work._waiting.append(partial(action, work, *arguments, **options))

    return take_turn


class Workspace:
    """Every table and every model is kept, so neither a failure nor newer work loses anything.

    Attributes:
        revision: Rises whenever the page has to be drawn anew.
        settings: The options of `fit` and `compare` that do not belong to one table.
        place: That of the table on show, among the `uploads`.
        is_problem_new: The page has not yet shown the `problem`.
        question: Where the last job stopped for want of an option.
        latest: "fit" or "compare": whose result is on show.
    """

    def __init__(self, folder: Path, language: str) -> None:
        self.folder, self.language = folder, language
        self.step, self.revision = "data", 0
        self.job: Job | None = None
        self.problem: str | None = None
        self.is_problem_new = False
        self.question: Question | None = None
        self.uploads: list[Upload] = []
        self.place = 0
        self.studies: list[Study] = []
        self.study: Study | None = None
        self.comparison: tuple[Findings, Call] | None = None
        self.settings: dict[str, Any] = {}
        self.unfolded: set[str] = set()
        self.latest = "fit"
        self.downloads: deque[tuple[bytes, str]] = deque()
        self._turns = threading.RLock()
        self._waiting: deque[Callable[[], None]] = deque()

    @property
    def upload(self) -> Upload | None:
        return self.uploads[self.place] if self.uploads else None

    @property
    def findings(self) -> dict[str, Findings]:
        compared = {"compare": self.comparison[0]} if self.comparison else {}
        return (self.study.findings if self.study else {}) | compared

    @property
    def calls(self) -> dict[str, Call]:
        compared = {"compare": self.comparison[1]} if self.comparison else {}
        return (self.study.calls if self.study else {}) | compared

    def changed(self) -> None:
        self.revision += 1

    def report(self, problem: str) -> None:
        self.problem = problem
        self.changed()

    def dismiss_problem(self) -> None:
        if not self.is_problem_new:
            self.problem = None

    def choose_table(self, place: int) -> None:
        self.place = place
        self.changed()

    def choose_model(self, number: int) -> None:
        """Its table comes with it, so that Train goes on from what is on show."""
        self.study, self.latest = self.studies[number], "fit"
        self.choose_table(self.study.upload.place if self.study.upload else self.place)

    def stop(self) -> None:
        if self.job:
            self.job.stop.set()

    def new_path(self, name: str) -> Path:
        """A place of its own for a file. Of a name from the browser, only plain characters are used."""
        plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", re.split(r"[/\\]", name)[-1]).strip(" .")
        return Path(tempfile.mkdtemp(dir=self.folder), plain[-80:] or "table")

    def shown(self, text: str) -> str:
        """A message in the tab's language, without the folders of uploads or the command line's flags."""
        folders = rf"{re.escape(f'{self.folder}{os.sep}')}\w+{re.escape(os.sep)}"
        return without_flags(re.sub(folders, "", translated(text)))

    @_in_turn
    def open(self, source: str) -> None:
        """Take a table or a saved model."""

        def read(_: Job) -> None:
            if source.lower().endswith(MODEL_SUFFIX):
                self._adopt(Study(load(source), Path(source).stem))
                self.step = "explore"
            else:
                self.uploads.append(upload := Upload.read(len(self.uploads), source))
                self.place, self.step = upload.place, "data"

        self._start(Message("Reading the file…"), read)

    @_in_turn
    def revise(self, upload: Upload, change: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Read a table again with other options. A change that only breaks it is refused.

        `change` makes new corrections out of those that stand in its turn, which the page may not show yet.
        """
        old = self.uploads[upload.place]

        def read(_: Job) -> None:
            new = old.corrected(change(old.corrections))
            if old.table is not None and new.problem and not isinstance(new.problem, OptionNeeded):
                raise new.problem
            self.uploads[old.place] = new

        self._start(Message("Reading the file…"), read)

    def correct(self, upload: Upload, **corrections: Any) -> None:
        self.revise(upload, lambda _: corrections)

    def amend(self, upload: Upload, option: str, value: Any) -> None:
        """Answer one of the reader's questions about a table."""
        self.revise(upload, lambda given: amended(given, option, value))

    @_in_turn
    def fit(self, upload: Upload) -> None:
        upload, settings = self.uploads[upload.place], dict(self.settings)

        def train(job: Job) -> None:
            options = options_for(FitOptions, upload.corrections | settings)
            try:
                result = fit_table(upload.source, options=options, progress=job.progress, stop=job.stop)
            except Interrupted as interruption:
                if interruption.model is not None:
                    self._adopt(Study(interruption.model, f"{upload.stem}.interrupted", upload))
                return
            study = Study(result.model, upload.stem, upload)
            study.calls["fit"] = Call.of([upload.name], replace(options, out=study.file))
            if scored := result.evaluation:
                study.findings["fit"] = Findings(scored, *report_headings(result.table), result.notes)
            self._adopt(study)

        self._start_training(Message("Training…"), train, upload, again=self.fit)

    @_in_turn
    def compare(self, upload: Upload) -> None:
        upload, settings = self.uploads[upload.place], dict(self.settings)

        def train(job: Job) -> None:
            options = options_for(CompareOptions, upload.corrections | settings)
            try:
                result = compare_table(upload.source, options=options, progress=job.progress, stop=job.stop)
            except KeyboardInterrupt:
                self.report(Message("Stopped. Press Compare again to go on from the finished runs."))
                return
            findings = Findings(result, *report_headings(result.source), result.notes)
            self.comparison, self.latest = (findings, Call.of([upload.name], options)), "compare"

        self._start_training(Message("Comparing methods…"), train, upload, again=self.compare)

    @_in_turn
    def predict(self, study: Study, source: str, **given: Any) -> None:
        model, name = study.model, Path(source).name

        def predict(job: Job) -> None:
            has_intervals = isinstance(model, Regressor) and not model.interrupted_
            usual = {"interval": COVERAGE if has_intervals else None, "with_table": not model.lags_}
            options = options_for(PredictOptions, usual | given)
            study.sheets["predict"] = predict_table(
                model, source, options=options, progress=job.progress, stop=job.stop
            )
            study.predicted = Predicted(source, given, sheet_names(source))
            study.calls["predict"] = Call.of([study.file, name], replace(options, out="predictions.xlsx"))

        def answer(option: str, value: Any) -> None:
            self.predict(study, source, **given | amended(given, option, value))

        self._start(Message("Predicting…"), predict, can_stop=True, answer=answer, is_training=False)

    @_in_turn
    def optimize(self, study: Study) -> None:
        goals = dict(study.goals)

        def search(job: Job) -> None:
            options = options_for(OptimizeOptions, goals)
            result = optimize_table(study.model, options=options, progress=job.progress, stop=job.stop)
            study.findings["optimize"], study.picked = Findings(result, None, result.notes), None
            study.calls["optimize"] = Call.of([study.file], options)

        self._start(Message("Searching for the best settings…"), search, can_stop=True)

    @_in_turn
    def suggest(self, study: Study, upload: Upload) -> None:
        given = upload.columns_of_runs() | study.goals

        def choose(job: Job) -> None:
            options = options_for(SuggestOptions, given)
            study.sheets["suggest"] = suggest_table(
                upload.source, options=options, progress=job.progress, stop=job.stop
            )
            study.calls["suggest"] = Call.of([upload.name], replace(options, out="next-runs.xlsx"))

        def answer(option: str, value: Any) -> None:
            study.goals |= amended(given, option, value)
            self.suggest(study, upload)

        self._start(Message("Choosing the next runs…"), choose, can_stop=True, answer=answer)

    @_in_turn
    def download(self, name: str, write: Callable[[Path], object]) -> None:
        """Have `write` make a file, and hand it to the browser."""

        def make(_: Job) -> None:
            write(path := self.new_path(name))
            self.downloads.append((path.read_bytes(), path.name))
            path.unlink()

        self._start(Message("Preparing the file…"), make)

    def draw(self, findings: Findings) -> None:
        """Begin its report in this language, beside whatever else is running."""

        def ended(error: Exception | None) -> None:
            if error:
                self.report(message_for(error))

        if self.language not in findings.begun:
            findings.begun.add(self.language)
            Job("", can_stop=False).start(lambda _: findings.draw(), self.language, ended)

    def _adopt(self, study: Study) -> None:
        if self.study and study.is_like(self.study):
            study.goals = dict(self.study.goals)
        self.studies.append(study)
        self.study, self.latest = study, "fit"

    def _start_training(
        self, title: str, train: Callable[[Job], None], upload: Upload, again: Callable[[Upload], None]
    ) -> None:
        def answer(option: str, value: Any) -> None:
            self.amend(upload, option, value)
            again(upload)

        self.place = upload.place
        if upload.table is None:  # a correction that went just before has raised a question
            self.step = "data"
        elif not self.is_problem_new:  # or was refused, which the user must see first
            self.step = "train"
            self._start(title, train, can_stop=True, answer=answer)

    def _start(
        self,
        title: str,
        work: Callable[[Job], None],
        can_stop: bool = False,
        answer: Answer | None = None,
        is_training: bool = True,
    ) -> None:
        def ended(error: Exception | None) -> None:
            with self._turns:
                self.job, self.problem = None, None if self.problem == _BUSY else self.problem
                if isinstance(error, OptionNeeded) and answer:
                    self.question = Question(error, answer, is_training)
                elif error:
                    self.problem, self.is_problem_new = message_for(error), True
                    self._waiting.clear()  # what was asked next counted on this
                while self._waiting and self.job is None:
                    self._waiting.popleft()()
                self.changed()

        self.job, self.question = Job(title, can_stop), None
        self.dismiss_problem()
        self.job.start(work, self.language, ended)
