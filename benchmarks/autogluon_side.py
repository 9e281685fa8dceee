"""AutoGluon on one table. It runs in AutoGluon's own environment, so it imports no nnlab.

Arguments: the training file, the test file, the target, the task and the seconds.
"""

import json
import sys
import tempfile
import time

import catboost  # noqa: F401  (imported here, these cost AutoGluon none of its time)
import lightgbm  # noqa: F401
import pandas as pd
import torch  # noqa: F401
import xgboost  # noqa: F401
from autogluon.tabular import TabularPredictor


def main(train_file: str, test_file: str, target: str, task: str, seconds: str) -> None:
    train, test = pd.read_csv(train_file), pd.read_csv(test_file)
    if task == "classification":
        task = "binary" if train[target].nunique() == 2 else "multiclass"
    metric = "root_mean_squared_error" if task == "regression" else "log_loss"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        predictor = TabularPredictor(
            target, task, metric, folder, verbosity=0, learner_kwargs={"label_count_threshold": 1}
        )
        # In a minute on two cores, stacking and Ray's start-up take time from its best models.
        predictor.fit(
            train,
            presets="best",
            time_limit=float(seconds),
            dynamic_stacking=False,
            num_stack_levels=0,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        spent = time.perf_counter() - start
        loss = -predictor.evaluate(test, auxiliary_metrics=False)[metric]
        print(
            json.dumps({"loss": float(loss), "seconds": spent, "models": predictor.model_names()})
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
