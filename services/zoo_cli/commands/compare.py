import click

command = click.Command("compare")
