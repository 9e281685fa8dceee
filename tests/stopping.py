"""Running the nnlab command, and stopping it as a user or a crash would, on any system."""

import signal
import subprocess
import sys
from contextlib import suppress

KILLED = 1 if sys.platform == "win32" else -signal.SIGKILL

# Windows sends Ctrl-C to all on a console or to none, so there the process raises it in itself.
LISTENING = """
import signal, threading, time
from msvcrt import get_osfhandle
from _winapi import PeekNamedPipe

def listen():
    while not PeekNamedPipe(get_osfhandle(0))[0]:
        time.sleep(0.001)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=listen, daemon=True).start()
"""


def started(*arguments, first=""):
    """`first` is Python to run before the command."""
    listening = LISTENING if sys.platform == "win32" else ""
    program = ["-c", f"from nnlab.cli.main import main\n{first}\n{listening}\nmain()"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *program, *arguments], bufsize=0, **pipes)


def stop(process, how):
    if how == "kill":
        process.kill()
    elif sys.platform == "win32":
        with suppress(OSError):  # it has ended
            process.stdin.write(b"!")
    else:
        process.send_signal(signal.SIGINT)
