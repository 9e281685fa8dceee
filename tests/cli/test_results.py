import csv
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from nnlab.cli.main import main
from tests.records import make_run


def nnlab(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = Path("results")
    for name in ("killed-20200101-120000", "notes"):
        (out / name).mkdir(parents=True)
        os.utime(out / name, (0, 0))
    return [
        make_run(out, [0, 1], [0, 1], classes="ab", name="good"),
        make_run(out, [0, 1], [3, 4], name="far"),
        make_run(out, [0, 1], [0, 0], classes="ab", name="poor"),
        make_run(out, [0, 1], [1, 2], name="near"),
    ]


def test_runs_are_listed_newest_first_with_the_unfinished_marked():
    lines = nnlab("list").stdout.splitlines()[1:]
    assert [line.split("-")[0] for line in lines] == ["near", "poor", "far", "good", "killed"]
    assert lines[1].split()[-3:] == ["50.00%", "50.00%", "1.2"]
    assert "UNFINISHED" in lines[-1]


def test_sorting_knows_which_way_a_score_runs():
    listed = json.loads(nnlab("list --sort validation --json").stdout)
    assert [(run["data"], run["validation"]) for run in listed] == [
        ("good", 1),
        ("poor", 0.5),
        ("near", 1),
        ("far", 3),
        (None, None),
    ]


def test_a_damaged_run_does_not_hide_the_others(runs):
    (runs[0] / "report.json").write_text("{")
    listed = csv.DictReader(nnlab("list --csv").stdout.splitlines())
    assert {run["run"]: run["status"] for run in listed} == {
        **{str(run): "finished" for run in runs},
        str(runs[0]): "unreadable",
        str(Path("results/killed-20200101-120000")): "unfinished",
    }


def test_an_empty_list_is_still_valid_json():
    assert json.loads(nnlab("list --json --results nowhere").stdout) == []


def test_compare_takes_prefixes():
    assert "good is ahead of poor" in nnlab("compare goo poo").stdout
    assert "at least two" in nnlab("compare goo", status=2).stderr


def test_a_moved_run_makes_its_report(runs):
    moved = Path(shutil.move(runs[2], "moved"))
    assert nnlab("report moved").stdout == f"{moved / 'report.html'}\n"
    assert "SVM on poor" in (moved / "report.html").read_text("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="a link needs a privilege there")
def test_out_writes_through_a_link():
    Path("link.html").symlink_to("real.html")
    nnlab("report good --out link.html")
    assert "SVM on good" in Path("real.html").read_text("utf-8")


def test_an_unfinished_run_is_refused():
    assert "not a finished run" in nnlab("report killed", status=2).stderr


def test_several_runs_make_one_page_with_its_files():
    assert nnlab("report good poor --figures out").stdout.strip() == str(
        Path("results/comparison.html")
    )
    assert "good is ahead of poor" in Path("results/comparison.html").read_text("utf-8")
    assert Path("out/accuracy-on-good.pdf").exists() and Path("out/every-pair.tex").exists()


def test_a_comparison_replaces_only_a_page_of_nnlabs():
    Path("results/comparison.html").write_text("<p>Mine</p>")
    assert "would overwrite" in nnlab("report good poor", status=2).stderr
