import shlex

import pytest
from typer.testing import CliRunner

from annealnet.cli.main import app
from annealnet.options import FitOptions
from annealnet.workflow import fitting, repeating

OPTIONS = FitOptions(
    targets=["it's $(y)", "产量"],
    missing=["-999"],
    header=False,
    day_first=True,
    shuffle=True,
    holdout=0.123456789,
)


def test_a_command_line_reads_back_as_the_same_options(monkeypatch):
    given = []
    monkeypatch.setattr(fitting, "fit_table", lambda table, options, **_: given.append((table, options)))
    line = repeating.command_line("fit", ["-my runs.csv"], OPTIONS)
    CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)
    assert given == [("./-my runs.csv", OPTIONS.updated({"out": "-my runs.safetensors"}))]


def test_a_python_call_reads_back_as_the_same_options():
    call = repeating.python_call("fit", ["a'b.csv"], OPTIONS).removeprefix("annealnet.")
    names = {"fit_table": lambda table, **changes: (table, FitOptions().updated(changes))}
    assert eval(call, names) == ("a'b.csv", OPTIONS)


@pytest.mark.parametrize(("rule", "quoted"), [("A+B<=60", '"A+B<=60"'), ('6" pipe', r'"6\" pipe"')])
def test_windows_gets_double_quotes(monkeypatch, rule, quoted):
    monkeypatch.setattr(repeating.sys, "platform", "win32")
    assert repeating.command_line("fit", [rule], FitOptions()) == f"annealnet fit {quoted}"
