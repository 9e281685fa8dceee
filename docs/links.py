"""Points the code links in course.md at the lines that they quote: `python docs/links.py`."""

import re
from pathlib import Path

COURSE = Path(__file__).with_name("course.md")
LINK = re.compile(r"\[`(?P<code>[^`]+)`\]\((?P<path>[^)#]+\.py)(#L\d+)?\)")


def relinked(text: str) -> str:
    def link(match: re.Match) -> str:
        code, path = match["code"], match["path"]
        lines = (COURSE.parent / path).read_text(encoding="utf-8").splitlines()
        found = [number for number, line in enumerate(lines, 1) if code in line]
        if len(found) != 1:
            raise ValueError(f"course.md quotes `{code}`, which {path} has {len(found)} times")
        return f"[`{code}`]({path}#L{found[0]})"

    return LINK.sub(link, text)


if __name__ == "__main__":
    COURSE.write_text(relinked(COURSE.read_text(encoding="utf-8")), encoding="utf-8")
