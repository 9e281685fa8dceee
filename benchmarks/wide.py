"""Every model type on many kinds of input, from Python and as a command, with peak memory."""

from itertools import chain

from benchmarks import peers, workflows
from benchmarks.cells import whole_job
from benchmarks.inputs import INPUTS

SMALL, LARGE = "fashion 6,000", "fashion 60,000"
MODELS = {
    "linear": {"type": "linear", "ridge": 1},
    "MLP": {
        "type": "mlp",
        "hidden": [256, 128],
        "optimizer": "adam",
        "batch_size": 128,
        "epochs": 5,
    },
    "CNN": peers.CNN | {"epochs": 1},
    "SVM": {"type": "svm", "C": 10},
    "linear SVM, C 1000": {"type": "svm", "kernel": "linear", "C": 1000},
}
SPACES = {
    "linear": {"ridge": [1, 10, 100, 1000]},
    "MLP": {"hidden": [[64], [256], [256, 128], [512, 256]]},
    "SVM": {"C": [0.1, 1, 10, 100]},
}
LONG = [("linear SVM, C 1000", "overlap"), ("CNN", LARGE), ("SVM", LARGE), ("SVM", "tall")]
TRAINING = [
    *[(model, data) for model in ("linear", "MLP", "SVM") for data in INPUTS if data != "overlap"],
    ("CNN", SMALL),
    ("linear SVM, C 1000", SMALL),
]
CELLS = [
    *[("train", *cell) for cell in TRAINING if cell not in LONG],
    *[(verb, model, SMALL) for verb in ("predict", "evaluate") for model in (*SPACES, "CNN")],
    *[("sweep", model, SMALL) for model in SPACES],
    *[("train", *cell) for cell in LONG],
]


def run():
    for result in filter(None, chain(whole_jobs(), workflows.run())):
        if result.peers and result.seconds[result.peers[0]] <= 1:
            result.target = 0  # nobody waits for these
        yield result


def whole_jobs():
    for command, model, data in CELLS:
        sweep = {"space": SPACES.get(model), "extra": {"validation": {"holdout": 0.2}}}
        yield from whole_job(
            f"{command}, {model}, {data}",
            command,
            INPUTS[data],
            MODELS[model],
            targets={"Python": 1.5, "command": 1.5},
            long=(model, data) in LONG,
            patience=10,
            **(sweep if command == "sweep" else {}),
        )
