"""Understands keys and words in any letter case, and by the names that other tools give them."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from unicodedata import normalize

# Each counts only where its meaning is one of the choices.
SYNONYMS = {
    "C": "cost",
    "rbf": "radial radial_basis gaussian",
    "polynomial": "poly",
    "sigmoid": "logistic",
    "svm": "svc svr",
    "multiclass": "multi_class",
    "one_vs_one": "ovo",
    "one_vs_rest": "ovr ova one_vs_all",
    "cnn": "convnet",
    "standard": "standardize standardise standardized zscore",
    "standardize": "standardise",
    "learning_rate": "lr learning_rate_init",
    "optimizer": "optimiser",
    "hidden": "hidden_layers hidden_layer_sizes",
    "epochs": "n_epochs num_epochs max_epochs",
    "batch_size": "batch",
    "tolerance": "tol",
    "components": "n_components",
    "centers": "centres",
    "class_weight": "class_weights",
    "seed": "random_state random_seed",
    "folds": "k cv kfold n_splits",
    "data": "dataset",
    "path": "file",
    "target": "label",
    "tpe": "bayesian optuna",
    "halving": "successive_halving",
    "trials": "n_trials n_iter",
    "time": "budget time_budget time_limit timeout",
    "metric": "scoring",
    "macro_f1": "f1 f1_macro",
    "log": "loguniform logspace",
    "linear": "uniform linspace",
    "steps": "num",
}


def understood(word: str, choices: Collection[str]) -> str | None:
    """The choice that `word` means, if any."""
    if word in choices:
        return str(word)
    folded = _fold(word)
    names = {_fold(name): choice for choice in choices for name in SYNONYMS.get(choice, "").split()}
    return (names | {_fold(choice): choice for choice in choices}).get(folded)


def closest(word: str, choices: Collection[str]) -> str | None:
    """The choice that `word` is probably a slip for."""
    folded = {_fold(choice): choice for choice in choices}
    return next((folded[match] for match in get_close_matches(_fold(word), folded, 1, 0.65)), None)


def _fold(word: str) -> str:
    return re.sub(r"[\s_-]", "", normalize("NFKC", word)).lower()
