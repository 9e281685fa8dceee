"""The `nnlab` command: its subcommands, and how failures become a message and an exit status."""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Any, NoReturn

import click

from nnlab.cli.auto import auto
from nnlab.cli.completion import completion
from nnlab.cli.data import data
from nnlab.cli.export import export
from nnlab.cli.init import init
from nnlab.cli.predict import evaluate, predict
from nnlab.cli.results import compare, list_command, report
from nnlab.cli.schema import schema
from nnlab.cli.sweep import sweep
from nnlab.cli.train import train
from nnlab.core.errors import InputError, NnlabError
from nnlab.core.version import VERSION

# Each of these modules must stay quick to import, and load what is slow inside its commands.
COMMANDS = (
    auto,
    init,
    train,
    sweep,
    predict,
    evaluate,
    list_command,
    compare,
    report,
    export,
    data,
    schema,
    completion,
)
CLOSED_PIPE = {errno.EPIPE, errno.EINVAL} if sys.platform == "win32" else {errno.EPIPE}
REMEDIES = {
    errno.ENOSPC: "Free some space, or write to another disk.",
    errno.EDQUOT: "Free some space, or write to another disk.",
    errno.EACCES: "Close it if it is open, change its permissions, or use another place.",
    errno.EROFS: "Write to another place.",
    errno.ENOENT: "Check the path.",
}


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # To a file or a pipe, Windows would write in a code page that may lack R² or a label.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use, not of the alphabet

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            _stop(" ".join(["Interrupted.", *map(str, interrupt.args)]), 130)
        except NnlabError as error:
            _stop(f"Error: {error}", 2 if isinstance(error, InputError) else 1)
        except MemoryError:
            _stop("Error: Out of memory. Lower `memory` in the config, or use fewer rows.", 1)
        except OSError as error:
            if error.errno in CLOSED_PIPE and not error.filename:
                _stop("Error: The output was closed before all of it was written.", 1)
            place = f"{error.filename}: " if error.filename else ""
            remedy = REMEDIES.get(error.errno or 0, "")
            _stop(f"Error: {place}{error.strerror or error}. {remedy}".rstrip(), 1)


def _stop(message: str, status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again on the way out, and print a second complaint
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    click.echo(message, err=True)
    sys.exit(status)


def _leave_garbage() -> None:
    if "torch" not in sys.modules:  # its extensions would list each object that is left as a leak
        gc.freeze()


@click.group(
    "nnlab",
    cls=Commands,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, message="nnlab %(version)s")
def main() -> None:
    """Find, train and score kernel machines and neural networks for your data.

    \b
    A first run:
      nnlab auto mnist.small    find the best model in a minute
      nnlab report latest       look at the result

    \b
    By hand:
      nnlab init mnist.small    write a config
      nnlab train CONFIG        train it
    """
    # Importing makes many objects and little garbage. Searching them, then and again on the way
    # out, would take a fifth of a small run's time.
    gc.set_threshold(500_000)
    atexit.register(_leave_garbage)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it searches every installed package
