"""What holds for the options and the help of every command."""

import click
import pytest

from zoo_cli.main import cli


def commands_under(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield command
        if isinstance(command, click.Group):
            yield from commands_under(command)


COMMANDS = list(commands_under(cli))
OPTIONS = [it for command in COMMANDS for it in command.params if isinstance(it, click.Option)]


def test_no_summary_is_cut_short_on_a_terminal_of_80_columns():
    room = 78 - 6 - max(len(command.name) for command in COMMANDS)
    summaries = [command.get_short_help_str(room) for command in COMMANDS]
    assert [it for it in summaries if not it or it.endswith("...")] == []


def test_every_option_says_what_it_is_for():
    assert [it.opts for it in OPTIONS if not it.hidden and (it.help or "[").startswith("[")] == []


@pytest.mark.parametrize("text", ["nan", "inf"])
def test_a_range_takes_only_finite_numbers(text):
    ranges = [it.type for it in OPTIONS if isinstance(it.type, click.FloatRange)]
    assert ranges
    for kind in ranges:
        with pytest.raises(click.BadParameter):
            kind(text)
