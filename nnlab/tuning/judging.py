"""The one score by which a sweep ranks its trials."""

import numpy as np

from nnlab.config.schema import Config
from nnlab.core.answers import Answers
from nnlab.core.errors import InputError
from nnlab.experiment.calibrating import threshold_of
from nnlab.experiment.workbench import TrainingSet
from nnlab.scores.baseline import is_lopsided
from nnlab.scores.metrics import FORMULAS
from nnlab.scores.registry import METRICS
from nnlab.scores.rule import Rule
from nnlab.scores.scored import Scored
from nnlab.tuning.plan import BasePlan


class Judge:
    def __init__(self, plan: BasePlan, training: TrainingSet) -> None:
        self.layout, self.pool = training.layout, training.pool()
        classes, given = len(self.layout.classes), plan.settings.metric
        lopsided = classes and is_lopsided(self.pool.baseline)
        usual = "roc_auc" if lopsided else "accuracy" if classes else "rmse"
        if plan.settings.strategy == "auto" and classes:  # a blend is chosen by small differences
            usual = "log_loss"
        self.metric = usual if given == "auto" else given
        if not METRICS[self.metric].suits(classes):
            fitting = [name for name, metric in METRICS.items() if metric.suits(classes)]
            task = f"classification into {classes} classes" if classes else "regression"
            raise InputError(
                f"{plan.draft.origin}: sweep.metric is {given}, but the task is {task}. "
                f"Choose one of {', '.join(fitting)}."
            )
        if classes and not np.ptp(self.pool.truth):
            raise InputError(
                f"{plan.draft.origin}: the validation rows are all of class "
                f"{self.layout.classes[self.pool.truth[0]]}, so they cannot rank trials. Hold out "
                "more with validation.folds, set data.time: none, or add rows of the other classes."
            )
        # Left to its own decision, a model that ranks rare rows well may still never name one.
        self.balances = bool(lopsided) and classes == 2 and given in ("auto", "balanced_accuracy")
        threshold_of(plan.shared, self.layout)  # a wrong one is refused before any work

    def settled(self, config: Config) -> Config:
        """With the threshold that the metric calls for, unless it has its own."""
        if self.balances and config.threshold == "auto":
            return config.model_copy(update={"threshold": "balanced"})
        return config

    def __call__(self, config: Config, answers: Answers) -> tuple[float, list[float]]:
        """The score of the pooled rows, and of each fold's."""
        scored, formula = self._scored(config, answers), FORMULAS[self.metric]
        return formula(scored), list(map(formula, self.pool.folds(scored)))

    def loss(self, config: Config, answers: Answers) -> float:
        """The pooled score, such that lower is better."""
        return FORMULAS[self.metric](self._scored(config, answers)) * METRICS[self.metric].sign

    def _scored(self, config: Config, answers: Answers) -> Scored:
        """Calibrating takes time, so it is done only where it can change the score."""
        threshold, rule = threshold_of(self.settled(config), self.layout), Rule()
        if threshold or config.log_target or METRICS[self.metric].of_probabilities:
            rule = self.pool.rule(answers, threshold, config.log_target)
        return self.pool.scored(answers, rule)
