"""Writing a command that the user can paste into their shell."""

import re
import shlex
import sys


def quoted(argument: object) -> str:
    text = str(argument)
    return quoted_for_windows(text) if sys.platform == "win32" else shlex.quote(text)


def quoted_for_windows(text: str) -> str:
    """cmd knows only double quotes. PowerShell knows both, and runs `$(...)` inside double ones."""
    if re.fullmatch(r"[\w\-./\\:+]+", text):
        return text
    if re.search('[$`"\u201c-\u201e]', text):  # to PowerShell, curly quotes are quotes too
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'
