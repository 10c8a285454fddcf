"""What `--help` shows, and what a command is given for the flags that are left out."""

import re
import shlex

import pytest
import typer
from typer.testing import CliRunner

from annealnet import options as declared
from annealnet.cli.main import app
from annealnet.cli.parsing import with_flags

COMMANDS = typer.main.get_command(app).commands


def help_of(*command):
    result = CliRunner().invoke(app, [*command, "--help"], env={"COLUMNS": "200"})
    assert result.exit_code == 0
    return result.output


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_a_switch_is_shown_without_a_value(command):
    assert "<bool>" not in help_of(*command)


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"app"}))
def test_the_example_in_the_help_parses(name):
    example = re.search(rf"Example: annealnet {name} (.*)", COMMANDS[name].help)
    COMMANDS[name].make_context(name, shlex.split(example[1]))


@pytest.mark.parametrize(
    ("name", "first"),
    [("fit", "--target"), ("compare", "--methods"), ("optimize", "--maximize"), ("design", "--factor")],
)
def test_the_most_needed_flag_comes_first(name, first):
    assert re.findall(r"^\W (--[\w-]+)", help_of(name), re.MULTILINE)[:2] == ["--help", first]


@pytest.mark.parametrize("name", ["Fit", "Compare", "Predict", "Optimize", "Suggest", "Design", "Tour"])
def test_without_flags_the_options_are_those_of_python(name):
    kind, given, bare = getattr(declared, f"{name}Options"), [], typer.Typer()

    @bare.command()
    @with_flags
    def command(options: kind):
        given.append(options)

    assert CliRunner().invoke(bare, []).exit_code == 0
    assert given == [kind()]
