"""Times of day, as hours since midnight."""

import re
from collections.abc import Sequence

from nnlab.core.dataset import Label
from nnlab.data.cells import is_gap, spaced

TIME = (
    r"(?P<hour>[01]?\d|2[0-4])(?:(?:[:.]|(?<=T\d\d))(?P<minute>[0-5]\d)"
    r"(?:(?:[:.]|(?<=T\d{4}))(?P<seconds>[0-6]\d)(?:[.,]\d+)?)?)?\s?(?P<half>[ap]m)?"
)
# On their own, 8 and 8.30 are numbers.
_CLOCK = re.compile(rf"(?=\d\d?:|\d\d\.\d\d\.\d\d$|.*m$){TIME}", re.IGNORECASE)
_TIME_WORDS = {"time", "hour", "zeit", "uhrzeit", "heure", "hora", "ora"}


def seconds_of(time: re.Match[str]) -> int:
    hour = int(time["hour"] or 0)
    if time["half"]:
        hour = hour % 12 + 12 * (time["half"].lower() == "pm")
    return 3600 * hour + 60 * int(time["minute"] or 0) + int(time["seconds"] or 0)


def hours(word: Label) -> float | None:
    time = _CLOCK.fullmatch(str(word))
    return seconds_of(time) / 3600 if time else None


def are_times(words: Sequence[Label], name: str) -> bool:
    """Whether all are times in one form, but for a slip or two; not ratios such as 1:20."""
    matches = [_CLOCK.fullmatch(str(word)) for word in words if not is_gap(word)]
    found = [match for match in matches if match]
    if len(matches) - len(found) > min(2, len(found) / 10):
        return False
    if len({bool(time["seconds"]) for time in found}) != 1:  # 23:10 beside 1:02:10 is minutes
        return False
    is_named = not _TIME_WORDS.isdisjoint(spaced(name).split())
    return is_named or len({time["hour"] for time in found}) >= 5
