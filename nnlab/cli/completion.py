"""`nnlab completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command()
@click.argument("shell", type=click.Choice(list(SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a shell's tab completion script.

    \b
    bash, zsh:  eval "$(nnlab completion bash)"
    fish:       nnlab completion fish | source
    """
    click.echo(SHELLS[shell](ctx.find_root().command, {}, "nnlab", "_NNLAB_COMPLETE").source())
