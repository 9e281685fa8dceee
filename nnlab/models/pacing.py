"""Long work on all threads that still reports its progress, and can be stopped."""

from collections.abc import Callable, Iterator, Sequence

from nnlab.compute.threads import parallel, thread_count
from nnlab.models.base import Advance


def each_with_progress[Item](
    function: Callable[[Item], object], items: Sequence[Item], progress: Advance
) -> None:
    for _ in in_batches(function, items, progress):
        pass


def in_batches[Item, Value](
    function: Callable[[Item], Value], items: Sequence[Item], progress: Advance
) -> Iterator[Value]:
    """`parallel`, with only a few values held at a time. `progress` runs on the caller's thread."""
    batch = 4 * thread_count()
    for start in range(0, len(items), batch):
        yield from parallel(function, items[start : start + batch])
        progress(min((start + batch) / len(items), 1))
