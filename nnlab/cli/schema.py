"""`nnlab schema`."""

import click


@click.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    from nnlab.config.json_schema import schema_text

    click.echo(schema_text(), nl=False)
