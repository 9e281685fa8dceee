"""What a race measured, and its rows in Markdown."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import geometric_mean

OURS, OTHER = "nnlab", "the other checkout"


@dataclass
class Result:
    name: str
    target: float  # the least ratio that passes
    seconds: dict[str, float] = field(default_factory=dict)  # each side's median
    laps: dict[str, int] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)
    megabytes: dict[str, float] = field(default_factory=dict)
    stopped: set[str] = field(default_factory=set)  # whose seconds are a lower bound
    failed: set[str] = field(default_factory=set)

    @property
    def peers(self) -> list[str]:
        """The fastest first."""
        return sorted(self.seconds.keys() - {OURS, OTHER}, key=self.seconds.get)

    @property
    def ratio(self) -> float | None:
        if self.peers and OURS in self.seconds:
            return self.seconds[self.peers[0]] / self.seconds[OURS]
        return None

    @property
    def change(self) -> float | None:
        if {OURS, OTHER} <= self.seconds.keys():
            return self.seconds[OURS] / self.seconds[OTHER]
        return None

    def peer_row(self) -> str:
        peer = next(iter(self.peers), "")
        over = "over " * (peer in self.stopped)
        theirs = peer and f"{over}{self.seconds[peer]:.3g}, {peer}"
        return self._row(peer, theirs, self.ratio and f"{over}{self.ratio:.2f}x")

    def checkout_row(self) -> str:
        theirs = _figures(self.seconds, [OTHER], ".3g")
        return self._row(OTHER, theirs, self.change and f"{self.change:.2f}")

    def _row(self, rival: str, theirs: str, ratio: str | None) -> str:
        name = self.name + "".join(f" (**{side} failed**)" for side in sorted(self.failed))
        pairs = (self.scores, ".4g"), (self.megabytes, ".0f"), (self.laps, "d")
        cells = [name, _figures(self.seconds, [OURS], ".3g"), theirs, ratio or ""]
        cells += [_figures(values, [OURS, rival], form) for values, form in pairs]
        return f"| {' | '.join(cells)} |"


_REST = "Scores | Peak MB | Laps |\n| --- | ---: | --- | ---: | --- | --- | --- |"
PEERS = f"| Work | nnlab, s | Fastest peer, s | Ratio | {_REST}", Result.peer_row
CHECKOUTS = f"| Work | New, s | Old, s | New / old | {_REST}", Result.checkout_row


def summary(results: list[Result]) -> Iterator[str]:
    judged = [result for result in results if result.ratio and result.target]
    if len(judged) > 1:
        ratios = [result.ratio for result in judged]
        yield f"The {len(judged)} cells with a target: {_spread(ratios)}."
    for result in judged:
        if result.ratio < result.target:
            yield f"Below its target of {result.target:.2g}x: {result.name}."
    if changes := [result.change for result in results if result.change]:
        yield f"New / old: {_spread(changes)}."


def _spread(ratios: list[float]) -> str:
    return f"{min(ratios):.2f} to {max(ratios):.2f}, geometric mean {geometric_mean(ratios):.2f}"


def _figures(values: dict, sides: list[str], form: str) -> str:
    return " / ".join(format(values[side], form) for side in sides if side in values)
