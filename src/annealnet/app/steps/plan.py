"""Goals and rules; the best settings and the front between goals; and the runs to make next."""

from functools import partial
from operator import setitem

from nicegui import ui

from annealnet.app.report_view import show_findings
from annealnet.app.study import Study
from annealnet.app.widgets import (
    BLUE,
    ORANGE,
    button,
    card,
    chart,
    choice,
    field,
    invitation,
    keyed,
    note,
    number,
    sheet,
    shown,
    table,
)
from annealnet.app.workspace import Workspace
from annealnet.models.encoding.columns import NumberColumn
from annealnet.models.model import Classifier
from annealnet.studies.experiments.optimum import Optimum
from annealnet.translation import in_language, tr
from annealnet.wording import prose
from annealnet.workflow.exploring import setting_of
from annealnet.workflow.optimizing import TableOptimum

MOST_GOALS = 20


def show(work: Workspace) -> None:
    if not (study := work.study):
        invitation(work, tr("First train a model, or open a saved one."))
        return
    with ui.element("div").classes("beside"):
        with ui.column():
            _show_goals(work, study)
            _show_next_runs(work, study)
        _show_rules(study)
    if "suggest" in study.sheets:
        with card(tr("The next runs"), tr("Make them, fill in the results, and add the rows to your table.")):
            legend = tr("“predicted” is what the model expects of a run.")
            interval = tr("“low” and “high” are the ends of the 90% interval.")
            sheet(work, study.sheets["suggest"], "next-runs.xlsx", prose([legend, interval]))
    if (findings := study.findings.get("optimize")) and isinstance(findings.result, TableOptimum):
        _show_choice(work, study, findings.result.optimum)
        with card():
            show_findings(work, findings)


def _show_goals(work: Workspace, study: Study) -> None:
    explanation = tr("With several goals, you get the trade-offs between them and one compromise.")
    with card(tr("Goals"), explanation):
        for name in study.model.output_names_[:MOST_GOALS]:
            _show_goal(study, name)
        with ui.row():
            button(tr("Find the best settings"), partial(work.optimize, study), main=True, icon="search")


def _show_goal(study: Study, name: str) -> None:
    goals = study.goals

    def keep() -> None:
        for verb in ("maximize", "minimize"):
            goals[verb] = [own for own in goals.get(verb, ()) if own != name] + [name] * (aim.value == verb)
        for option, control, applies in (
            ("reach", wanted, aim.value == "reach"),
            ("weights", weight, bool(aim.value)),
        ):
            others = [own for own in goals.get(option, ()) if own.rpartition("=")[0] != name]
            goals[option] = others + (
                [f"{name}={control.value:.12g}"] if applies and control.value is not None else []
            )
        wanted.set_visibility(aim.value == "reach")
        wanted.props["error"] = wanted.value is None
        weight.set_visibility(bool(aim.value) and len(study.model.output_names_) > 1)

    def given(option: str) -> float | None:
        pairs = (own.rpartition("=") for own in goals.get(option, ()))
        return next((float(value) for own, _, value in pairs if own == name), None)

    aims = {
        "": tr("No goal"),
        "maximize": tr("As high as can be"),
        "minimize": tr("As low as can be"),
        "reach": tr("Reach a value"),
    }
    current = next(
        (verb for verb in ("maximize", "minimize") if name in goals.get(verb, ())),
        "" if given("reach") is None else "reach",
    )
    title = tr("Probability of {label}", label=name) if isinstance(study.model, Classifier) else name
    with ui.row().classes("no-wrap"):
        aim = choice(title, aims, current, lambda _: keep()).classes("grow")
        wanted = field(ui.number(tr("Value"), value=given("reach"), on_change=keep)).style("width: 110px")
        weight = field(
            ui.number(tr("Weight"), value=given("weights"), placeholder="1", on_change=keep)
        ).style("width: 90px")
    for control in (wanted, weight):
        keyed(control, f"{control.label} of {name}").props("hide-bottom-space no-error-icon")
    keep()


def _show_rules(study: Study) -> None:
    def lines(option: str, label: str, example: str) -> None:
        box = ui.textarea(label, value="\n".join(study.goals.get(option, ())))
        box.on_value_change(
            lambda event: setitem(
                study.goals, option, [own.strip() for own in event.value.splitlines() if own.strip()]
            )
        )
        field(box, tr("Such as {example}", example=example)).props("autogrow")

    numbers = [own for own in study.model.columns_ if isinstance(own, NumberColumn)]
    explanation = tr("Unless you say otherwise, each input stays within the range of your data.")
    with card(tr("Rules"), explanation), ui.element("div").classes("fields single"):
        examples = _examples(numbers)
        lines("require", tr("Rules, one on each line"), examples[0])
        lines("fix", tr("Inputs to hold"), examples[1])
        lines("bounds", tr("Other ranges"), examples[2])
        if whole := [own.name for own in numbers if own.integer]:
            fractional = ui.select(
                whole, label=tr("Allow fractions in"), value=study.goals.get("continuous", []), multiple=True
            )
            fractional.on_value_change(lambda event: setitem(study.goals, "continuous", event.value))
            field(fractional, tr("Inputs that look like counts stay whole numbers."))


def _examples(numbers: list[NumberColumn]) -> tuple[str, str, str]:
    """A rule, a held input and a range, in the table's own names and sizes."""
    if not numbers:
        return "A + B <= 60", "A=5", "B=10:20"
    first, last = numbers[0], numbers[-1]
    return (
        f"{first.name} + {last.name} <= {first.high + last.fill:.4g}",
        f"{first.name}={first.fill:.6g}",
        f"{last.name}={last.low:.6g}:{last.fill:.6g}",
    )


def _show_next_runs(work: Workspace, study: Study) -> None:
    explanation = tr(
        "Runs that balance promise against what is still unknown. "
        "With no goal, those that teach the model most."
    )
    with card(tr("What to try next"), explanation):
        if study.upload is None or isinstance(study.model, Classifier) or study.model.lags_:
            note(tr("This needs a model of numbers that was trained here, on the runs of an experiment."))
            return
        with ui.row():
            study.goals.setdefault("runs", 4)
            number(study.goals, "runs", tr("How many runs"))
            button(tr("Suggest runs"), partial(work.suggest, study, study.upload), icon="science")


def _show_choice(work: Workspace, study: Study, optimum: Optimum) -> None:
    """The optimum, or any point of the front, to read off and to take to the sliders."""
    points = sorted(optimum.front_points or [optimum], key=lambda point: point.outputs[optimum.goals[0].name])
    best = next((at for at, point in enumerate(points) if point.inputs == optimum.inputs), 0)
    at = best if study.picked is None else study.picked

    def pick(number: int) -> None:
        point, study.picked = points[number], number
        with in_language(work.language), details.clear():
            values = [
                *point.inputs.items(),
                *((goal.name, point.outputs[goal.name]) for goal in optimum.goals),
            ]
            table([name for name, _ in values], [[shown(value, 6) for _, value in values]])
            with ui.row():
                button(tr("Explore around this point"), partial(explore_at, point.inputs), icon="tune")
        if len(points) > 1:
            front.options["series"][1]["data"] = [places[number]]
            front.update()

    def explore_at(inputs: dict[str, object]) -> None:
        study.setting, work.step = setting_of(study.model, inputs), "explore"
        work.changed()

    title = tr("Pick a point on the front") if len(points) > 1 else tr("The best setting")
    with card(title):
        if len(points) > 1:
            note(
                tr(
                    "At each point, one goal can gain only if another loses. "
                    "The orange one starts as the compromise."
                )
            )
            across, up = (goal.name for goal in optimum.goals[:2])
            places = [[point.outputs[across], point.outputs[up]] for point in points]
            front = chart(
                title,
                grid={"left": 70, "right": 24, "top": 30, "bottom": 44},
                xAxis={
                    "name": across,
                    "scale": True,
                    "nameLocation": "middle",
                    "nameGap": 28,
                    "axisLine": {"onZero": False},
                },
                yAxis={"name": up, "scale": True, "axisLine": {"onZero": False}},
                series=[
                    {"type": "scatter", "color": BLUE, "symbolSize": 9, "data": places},
                    {"type": "scatter", "color": ORANGE, "symbolSize": 17, "silent": True, "data": []},
                ],
            ).style("height: 300px")
            slider = keyed(
                ui.slider(min=0, max=len(points) - 1, value=at, on_change=lambda event: pick(event.value)),
                title,
            )
            slider.props["aria-label"] = title
            front.on_point_click(lambda event: slider.set_value(event.data_index))
        details = ui.column()
        pick(at)
