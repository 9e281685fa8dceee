from statistics import mean

import nnlab
from benchmarks import lab


def test_a_network_is_scored_by_the_mean_of_three_seeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lab, "BEST", tmp_path)
    (tmp_path / "absent-mlp.yaml").write_text("{data: iris, model: {type: mlp, epochs: 1}}")
    name, _, test, official, *_ = lab.row("absent-mlp")
    reports = [nnlab.load(folder).report for folder in lab.RESULTS.glob("*absent-mlp*")]
    assert sorted(report["config"]["seed"] for report in reports) == [0, 1, 2]
    assert test.startswith(f"{mean(100 * report['test']['accuracy'] for report in reports):.2f}% (")
    assert (name, official) == ("absent-mlp", "")
