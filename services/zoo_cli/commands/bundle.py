import click

command = click.Command("bundle")
