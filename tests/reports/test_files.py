import csv
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from PIL import Image

from nnlab.core.errors import InputError
from nnlab.experiment.pages import page_of
from nnlab.reports.blocks import Page, Tabled
from nnlab.reports.files import save_figures
from nnlab.reports.latex import latex_table
from nnlab.reports.tables import TextTable
from tests.pages import AWKWARD
from tests.records import make_run

NAMES = ["$x^$", "_a<b", "=1+1", "1,000"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    out = tmp_path_factory.mktemp("files")
    run = make_run(out, [0, 0, 0, 1, 2, 3], [0, 0, 1, 1, 2, 3], classes=NAMES)
    save_figures(page_of([run]), out / "figures")
    return out / "figures"


def test_each_figure_is_fit_for_print(saved):
    for name in ("confusion-matrix", "roc-curve", "reliability", "most-confident-mistakes"):
        pdf = (saved / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
        assert Image.open(saved / f"{name}.png").info["dpi"] == pytest.approx((300, 300), abs=0.01)
    for name in ("confusion-matrix", "roc-curve"):
        assert set(NAMES) <= set(ElementTree.parse(saved / f"{name}.svg").getroot().itertext())


def test_csv_has_whole_numbers_and_names_as_text(saved):
    with (saved / "scores-by-class.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["Class"] for row in rows] == ["$x^$", "_a<b", "'=1+1", "1,000"]
    assert float(rows[0]["Recall"]) == 2 / 3
    assert r"\$x\textasciicircum{}\$ & 3 & 100.00\% & 66.67\%" in (
        saved / "scores-by-class.tex"
    ).read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_and_runs_no_name(saved, tmp_path):
    names = [
        *AWKWARD,
        "[64]",
        "*",
        r"\undefined",
        "5% & #1 {~",
        "a--b",
        "`'",
        "é ± × − → ↓ …",
        "x" * 99,
    ]
    table = TextTable(["R²", "b"], [[name, None] for name in names], "\n\\undefined")
    (tmp_path / "names.tex").write_text(latex_table(table), "utf-8")
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    inputs = "".join(rf"\input{{{file.name}}}\par " for file in tmp_path.glob("*.tex"))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def page_with(*titles):
    return Page("", "", [Tabled(TextTable(["a"], [[i]], title)) for i, title in enumerate(titles)])


def test_titles_become_distinct_plain_names(tmp_path):
    files = save_figures(page_with("Of ../a.b", "of A b"), tmp_path)
    assert [file.name for file in files[::2]] == ["of-a-b.csv", "of-a-b-2.csv"]


def test_only_its_own_unchanged_files_are_replaced(tmp_path):
    save_figures(page_with("Scores"), tmp_path)
    save_figures(page_with("Details", "Scores"), tmp_path)
    assert (tmp_path / "scores.csv").read_text() == "a\n1\n"
    for name, reason in (("weights.csv", "is not nnlab's"), ("scores.tex", "has been changed")):
        (tmp_path / name).write_text("mine")
        with pytest.raises(InputError, match=rf"{name}, which {reason}"):
            save_figures(page_with("New", "Scores", "Weights"), tmp_path)
        assert (tmp_path / name).read_text() == "mine" and not (tmp_path / "new.csv").exists()
