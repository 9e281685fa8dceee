"""The examples of docs/notebooks.md, run in a real kernel and in R."""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nnlab

PAGE = (Path(__file__).parents[1] / "docs/notebooks.md").read_text("utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_the_jupyter_examples(tmp_path):
    nbformat, nbclient = pytest.importorskip("nbformat"), pytest.importorskip("nbclient")
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, examples("python")))
    )
    client = nbclient.NotebookClient(notebook, kernel_name="python3")
    updates, process = [], client.process_message

    def noting(message, *rest):
        if message["msg_type"] == "update_display_data":
            updates.append(message["content"]["data"]["text/plain"])
        return process(message, *rest)

    client.process_message = noting
    client.execute(cwd=tmp_path)
    (bar, report), [figure], [prediction] = (cell.outputs for cell in notebook.cells)
    assert re.match(r"training: \d+/100", updates[0]) and "Done after" in bar.data["text/html"]
    assert "MLP on iris" in report.data["text/html"] and "<html" not in report.data["text/html"]
    assert "image/png" in figure.data and (tmp_path / "accuracy.pdf").exists()
    assert "setosa" in prediction.data["text/plain"]


def test_the_r_example(tmp_path):
    probe = ["Rscript", "-e", "library(reticulate)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs R with reticulate")
    (tmp_path / "example.R").write_text("".join(examples("r")))
    done = subprocess.run(
        ["Rscript", "example.R"],
        cwd=tmp_path,
        env=os.environ | {"RETICULATE_PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[1]) > 0.85
    assert re.search("setosa.*versicolor.*virginica", done.stdout, re.S)
    assert (tmp_path / "figures/confusion-matrix.pdf").exists()


@pytest.mark.parametrize("model", ["svm", "linear", {"type": "mlp", "epochs": 3}])
def test_a_pickled_run_predicts_without_its_folder(tmp_path, capsys, model):
    run, x = nnlab.train({"data": "iris", "model": model}, tmp_path), [[5, 3, 4, 1]]
    expected, pickled = run.probabilities(x), pickle.dumps(run)
    shutil.rmtree(run.path)
    copy = pickle.loads(pickled)
    assert copy.probabilities(x).tolist() == expected.tolist() and copy.report == run.report
    assert copy._repr_html_() is None
    assert capsys.readouterr() == ("", "")
