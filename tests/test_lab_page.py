import yaml

import nnlab
from benchmarks.lab_page import write_lab_page

STAND_INS = {
    "best/iris-svm": {"model": "svm", "validation": "none"},
    "best/iris-poor": {"model": {"type": "mlp", "epochs": 1}},
    "best/iris-good": {"model": {"type": "mlp", "epochs": 150}},
    "best/sweeps/iris-svm": {"model": "svm", "sweep": {"space": {"model.C": [3, 77]}}},
    "textbook/1-short": {"model": {"type": "mlp", "epochs": 2}},
    "textbook/2-long": {"model": {"type": "mlp", "epochs": 4}},
}


def test_the_lab_page_shows_the_best_of_each_kind_and_the_steps(tmp_path):
    for name, config in STAND_INS.items():
        (file := tmp_path / f"{name}.yaml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# About {name}.\n" + yaml.dump({"data": "iris"} | config))
        if file.parent.name == "best":
            nnlab.train(file, tmp_path / "results")
    page = write_lab_page(tmp_path / "results", tmp_path).read_text("utf-8")
    assert "test accuracy of iris-svm" in page and "test accuracy of iris-good" in page
    assert "test accuracy of iris-poor" not in page
    assert "About best/sweeps/iris-svm." in page and "model.C: [3, 77]" in page
    steps = (tmp_path / "results/lab-figures/validation-accuracy-by-epoch.svg").read_text("utf-8")
    assert "1-short" in steps and "2-long" in steps
