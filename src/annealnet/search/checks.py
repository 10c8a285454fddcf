"""Refusing settings that make no sense, by name."""

import math
import numbers
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any

from annealnet.translation import Message

# For each setting of ours, what simanneal, SciPy, scikit-opt, mlrose and dwave-samplers call it.
_BUDGETS = ("steps", "n_steps", "iterations", "maxiter", "max_iter", "max_iters", "maxfun")
_OTHER_NAMES = {
    "max_evals": (*_BUDGETS, "max_steps"),
    "max_steps": (*_BUDGETS, "max_evals"),
    "max_time": ("time", "timeout", "time_limit", "seconds", "minutes"),
    "initial": ("tmax", "t_max", "t0", "temperature", "initial_temp", "initial_temperature", "init_temp"),
    "final": ("tmin", "t_min", "min_temp", "final_temp", "final_temperature"),
    "cooling": ("schedule", "alpha", "decay", "cooling_rate"),
    "seed": ("random_state", "rng"),
    "copy": ("copy_strategy",),
    "progress": ("updates", "verbose", "disp"),
    "chains": ("restarts", "num_reads"),
}
# The settings that can be typed into the app, whose users know them by their translated names.
_FIELDS: dict[str, str] = {
    name: name
    for name in (
        Message("population"),
        Message("generations"),
        Message("epochs"),
        Message("learning_rate"),
        Message("max_time"),
        Message("runs"),
    )
}


def check_settings(caller: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a keyword that `caller` does not know, and name the one that was probably meant."""
    for name in given:
        if name not in known:
            meant = [ours for ours in known if name.lower() in _OTHER_NAMES.get(ours, ())]
            meant = meant or get_close_matches(name, known, n=1)
            hint = f"Use {meant[0]}." if meant else f"Its settings are {', '.join(sorted(set(known)))}."
            raise TypeError(f"{caller} has no setting {name!r}. {hint}")


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Require a whole number of at least `least`; 1e6 counts as one."""
    if not (_is_number(value) and least <= value < 2**62 and value == int(value)):
        raise ValueError(
            Message(
                "{name} must be a whole number of at least {least}; got {value!r}.",
                name=_FIELDS.get(name, name),
                least=least,
                value=value,
            )
        )


def check_positive(name: str, value: Any) -> None:
    """Require a finite number above zero."""
    if not (_is_number(value) and 0 < value < math.inf):
        raise ValueError(
            Message(
                "{name} must be a positive number; got {value!r}.", name=_FIELDS.get(name, name), value=value
            )
        )


def check_not_negative(name: str, value: Any) -> None:
    """Require a finite number of at least zero."""
    if not (_is_number(value) and 0 <= value < math.inf):
        raise ValueError(f"{name} must be zero or a positive number; got {value!r}.")


def check_share(name: str, value: Any, *, ends: bool = False) -> None:
    """Require a number between 0 and 1, with or without the ends."""
    if not (_is_number(value) and (0 <= value <= 1 if ends else 0 < value < 1)):
        raise ValueError(f"{name} must lie {'' if ends else 'strictly '}between 0 and 1; got {value!r}.")


def check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    """Require one of the given names."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, (int, float, numbers.Real))
