"""Which trials `auto` runs: the portfolio in its order, then neighbours of what the blend uses."""

import random
from collections.abc import Iterator, Sequence
from itertools import groupby

from nnlab.tuning.auto.costs import SIZES
from nnlab.tuning.auto.portfolio import Changes, Template
from nnlab.tuning.auto.search import AutoSearch
from nnlab.tuning.jobs import Job

WAVE = 0.15  # the share of the budget that is planned at a time
PROBE = 0.03  # and that a probe takes, up to...
MOST_PROBE_SECONDS = 4
PATIENCE = 24  # jobs, after which it stops unless they lowered the loss by...
LEAST_GAIN = 0.003
MOST_CUT = 6  # a network may lose all but this part of its epochs, before a shorter recipe is taken


class Strategy:
    def __init__(self, search: AutoSearch, templates: Sequence[Template], cores: int) -> None:
        self.search, self.costs, self.templates = search, search.costs, templates
        self.random = random.Random(f"{search.plan.shared.seed} {len(search.trials)}")
        self.probed: set[object] = set()  # families or, for images, templates
        self.cores = cores
        self.probe_seconds = min(PROBE * search.plan.budget, MOST_PROBE_SECONDS)
        self.at_once = 1.0  # how many seconds of jobs the executor gets through in a second
        self.jobs_a_wave = max(6, 2 * cores)

    def run(self) -> str:
        """Why it ended."""
        search = self.search
        begun = {trial.template for trial in search.trials if not trial.probe}
        places = [list(same) for _, same in groupby(self.templates, lambda each: each.place)]
        waiting = [alternatives for alternatives in places if begun.isdisjoint(alternatives)]
        while waiting and not search.out_of_time():
            self._run(list(self._portfolio_wave(waiting)))
        least, idle = search.loss, 0
        while search.candidates and not search.out_of_time():
            if idle >= PATIENCE:
                return "no gain"
            if not (jobs := list(self._neighbour_wave())):
                return "no gain" if search.left > WAVE * search.plan.budget else "time"
            self._run(jobs)
            idle += len(jobs)
            if search.loss < least - LEAST_GAIN * abs(least):
                least, idle = search.loss, 0
        return "time"

    def _portfolio_wave(self, waiting: list[list[Template]]) -> Iterator[Job]:
        """Takes templates off the list. One too large for its share of the time is made smaller."""
        search, planned, networks = self.search, 0.0, 0
        while waiting:
            share = (self._safely_left() - planned) / min(len(waiting), 3)
            template = self._suiting(share, waiting[0])
            model = template.config(template.start).model
            side_by_side = model.epoch_count() and 0 < networks < self.cores
            if planned >= self._wave_seconds() and not side_by_side:
                return
            changes = self.costs.within(share, template, template.start)
            kind = template if self.costs.training.layout.image else model.type
            # The first job has no deadline, so it must be a brief one.
            first = not search.candidates and self._is_long(template)
            if (changes != template.start or first) and kind not in self.probed:
                if not planned:
                    self.probed.add(kind)
                    yield from self._probe(template)
                return
            waiting.pop(0)
            if changes is None and not search.candidates:  # there must be a model
                changes = self.costs.smallest(template, template.start)
            if changes is not None and (job := search.new_job(template, changes)):
                planned += self.costs.seconds(template, changes).total
                networks += bool(job.epochs)
                yield job
            if not search.candidates:  # until then, nothing stops a job
                return

    def _suiting(self, seconds: float, alternatives: list[Template]) -> Template:
        """The first for which there is about the time: a long recipe does badly if cut short."""
        for template in alternatives[:-1]:
            cut = MOST_CUT if template.config(template.start).model.epoch_count() else 1
            if self.costs.seconds(template, template.start).total <= cut * seconds:
                return template
        return alternatives[-1]

    def _is_long(self, template: Template) -> bool:
        return self.costs.seconds(template, template.start).total > 3 * self.probe_seconds

    def _probe(self, template: Template) -> Iterator[Job]:
        search, smallest = self.search, self.costs.smallest(template, template.start)
        least = self.costs.seconds(template, smallest)
        seconds = self.probe_seconds
        # A probe that cannot be brief would cost more than a poor guess does.
        if least.preparing + least.fitting < 3 * seconds or not search.candidates:
            changes = self.costs.within(least.total + seconds, template, template.start) or smallest
            yield from filter(None, [search.new_job(template, changes, probe=True)])

    def _neighbour_wave(self) -> Iterator[Job]:
        search, planned, count = self.search, 0.0, 0
        for _ in range(10 * self.jobs_a_wave):
            if count >= self.jobs_a_wave * self.at_once or planned >= self._wave_seconds():
                return
            template, parent = self._parent()
            wanted = template.neighbour(_at_full_size(template, parent), self.random)
            changes = self.costs.within(self._safely_left() - planned, template, wanted)
            if changes is None:
                continue
            seconds = self.costs.seconds(template, changes).total
            if changes != wanted and seconds < 0.8 * self.costs.seconds(template, parent).total:
                continue  # so much smaller, it would not add to its parent
            if job := search.new_job(template, changes):
                planned, count = planned + seconds, count + 1
                yield job

    def _parent(self) -> tuple[Template, Changes]:
        """A member of the blend, by its weight, or now and then any template's best."""
        search = self.search
        [parent] = self.random.choices(list(search.blend), list(search.blend.values()))
        if self.random.random() < 0.25:
            parent = self.random.choice(search.candidates)
        own = [each for each in search.candidates if each.trial.template is parent.trial.template]
        if parent.trial.probe or parent not in search.blend:
            parent = min(own, key=lambda each: (each.trial.probe, each.loss))
        return parent.trial.template, parent.trial.changes

    def _run(self, jobs: list[Job]) -> None:
        search, began = self.search, self.search.journal.elapsed
        if jobs:
            search.run_jobs(jobs)
            results = [search.results.get(trial) for job in jobs for trial in job.trials]
            seconds = sum(result.seconds for result in results if result)
            self.at_once = max(1, seconds / (search.journal.elapsed - began + 1e-9))

    def _safely_left(self) -> float:
        """A job of several folds is lost if it is late, where a single network is kept."""
        return self.search.left * (1 if len(self.costs.training.splits) == 1 else 0.85)

    def _wave_seconds(self) -> float:
        """More than the known workers can do, so that any others are found."""
        return WAVE * self.search.plan.budget * float(self.at_once**1.5)


def _at_full_size(template: Template, changes: Changes) -> Changes:
    """Without what made it smaller, since there may be more time now than was thought then."""
    return template.start | {
        key: value
        for key, value in changes.items()
        if key not in SIZES or value in template.space.get(key, ())
    }
