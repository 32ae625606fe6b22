import click

command = click.Command("ray")
