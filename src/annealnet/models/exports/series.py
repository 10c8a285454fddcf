"""The steps around a series model's networks. They restate `models.series.adjustment` as expressions."""

from annealnet.models.encoding.columns import NumberColumn
from annealnet.models.exports.expression import Expression, Steps, apply, concat, constant, take, variable
from annealnet.models.links import LARGEST_EXPONENT
from annealnet.models.model import Model
from annealnet.translation import Message


def adjusted_numbers(model: Model, steps: Steps) -> Expression:
    """The numeric inputs as the networks take them. Each target's offset becomes a step."""
    if model.series_ and model.series_.smoothers:
        raise ValueError(
            Message(
                "This model reads the whole past of its series, and an export takes one row at a time. "
                "Train it with --lags and no --horizon, or with a named method such as --method bp."
            )
        )
    columns = {at: own for at, own in enumerate(model.columns_) if isinstance(own, NumberColumn)}
    raw, width = variable("numbers", len(columns)), len(model.lags_)
    first = len(columns) - width * len(model.adjustments_)
    fills = [column.fill for column in columns.values()]
    numbers = steps.let("given", apply("fill", raw, constant(fills, "fill")))
    parts = [take(numbers, range(first), "others")] if first else []
    for at, own in enumerate(model.adjustments_):
        tag, start = _tag(at, model), first + at * width
        v = take(numbers, range(start, start + width), f"lags{tag}")
        v = v if own.floor is None else apply("log", apply("max", v, constant(own.floor)))
        offset = constant(0)
        if own.clock is not None:
            clock = apply("fill", take(raw, [list(columns).index(own.clock)], "clock"), constant(-1))
            phase = steps.let(f"phase{tag}", apply("equal", clock, constant(own.phases, "phases")))
            v = v - phase @ constant(own.effects[:, 1:], "earlier_effects")
            offset = phase @ constant(own.effects[:, :1], "effects")
        inputs = steps.let(f"v{tag}", v)
        if own.is_differenced:
            offset = inputs @ constant(own.anchor[:, None], "anchor") + offset
            later, earlier = take(inputs, range(width - 1), "later"), take(inputs, range(1, width), "earlier")
            level = take(inputs, [0], "latest") * constant(float(own.keeps_level))
            inputs = steps.let(f"change{tag}", concat([later - earlier, level] if width > 1 else [level]))
        if own.leaves_changes:
            steps.let(f"base{tag}", offset)
        parts.append(inputs)
    return steps.let("adjusted", concat(parts))


def restore_targets(model: Model, steps: Steps) -> None:
    """Put the targets in their own units in place of the step y."""
    learned, targets = steps.let("learned", steps.pop("y")), []
    for at, own in enumerate(model.adjustments_):
        y = take(learned, [at], f"learned{at + 1}")
        y = y + steps.variable(f"base{_tag(at, model)}") if own.leaves_changes else y
        if own.floor is not None:
            y = apply("exp", apply("min", y, constant(LARGEST_EXPONENT)))
        elif own.low >= 0:
            y = apply("max", y, constant(0))
        targets.append(y)
    steps.let("y", concat(targets))


def _tag(at: int, model: Model) -> str:
    return f"_of{at + 1}" if len(model.adjustments_) > 1 else ""
