"""The page that `make lab` ends with: each data set's best SVM and network, and the textbook steps.

By itself, `python -m benchmarks.lab_page` makes it again from the runs in results/.
"""

from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import yaml

import nnlab
from benchmarks.harness import ROOT
from nnlab.reports import pairs, search
from nnlab.reports.blocks import Card, Heading, Page, Verbatim, bullets, charted, tabled
from nnlab.reports.comparison_page import overlaid_curves, score_blocks
from nnlab.reports.entrants import entrants
from nnlab.reports.files import save_figures
from nnlab.reports.html import page_html
from nnlab.reports.summary import figure
from nnlab.reports.tables import TextTable, setting_text
from nnlab.storage.folder import scan_runs


def write_lab_page(results: Path = Path("results"), configs: Path = ROOT / "configs") -> Path:
    """From the newest run of each best config. The textbook's are trained here, in seconds."""
    runs = newest_runs(results)
    by_data = {}
    for file in sorted((configs / "best").glob("*.yaml"), reverse=True):
        run = runs.get((file.stem, "train"))
        if run and "pretrained_model" not in run.report["facts"]:
            by_data.setdefault(run.report["data"]["name"], []).append(run)
    cards, blocks = [], []
    for data, candidates in by_data.items():
        best = best_of_each_kind(candidates)
        cards += [card(f"best {kind} on {data}", run) for kind, run in best.items()]
        blocks += [Heading(data), *score_blocks(candidates)]
        if len(best) == 2:
            blocks += bullets("SVM against network", [" ".join(pairs.verdict(*best.values()))])
        for kind, run in best.items():
            sweep = runs.get((run.name, "sweep"))
            blocks += how_chosen(f"{kind} for {data}", run, sweep, configs / "best")
    blocks += textbook_steps(sorted((configs / "textbook").glob("*.yaml")), results)
    subtitle = "The best SVM and the best network of each data set, chosen by validation accuracy."
    page = Page("SVMs and neural networks", subtitle, blocks, cards)
    (file := results / "lab.html").write_text(page_html(page), "utf-8")
    save_figures(page, results / "lab-figures")
    return file


def newest_runs(results):
    """By the name of the config, and the command that ran it."""
    finished = sorted((run for run in scan_runs(results) if run.report), key=lambda run: run.time)
    folders = {
        (
            run.report["config"].get("name"),
            "sweep" if "sweep" in run.report else "train",
        ): run.folder
        for run in finished
    }
    return {key: entrants([folder])[0] for key, folder in folders.items()}


def best_of_each_kind(runs):
    """By validation. A run without any counts only if there is no other."""
    ranked = sorted(runs, key=lambda run: -(run.report["validation"] or {}).get("accuracy", 0))
    best = {}
    for kind, types in (("SVM", {"svm"}), ("network", {"mlp", "cnn"})):
        if fitting := [run for run in ranked if run.report["config"]["model"]["type"] in types]:
            best[kind] = fitting[0]
    return best


def card(title, run):
    score, low, high = (f"{share:.1%}" for share in run.estimate)
    return Card(title, score, f"test accuracy of {run.name}; 95% interval {low} to {high}")


def how_chosen(what, run, sweep, folder):
    """The config's own account, and the sweeps that name it."""
    file, validation = folder / f"{run.name}.yaml", run.report["validation"]
    sentences = [f"{run.name}: {opening_comment(file)}"]
    if validation:
        sentences.append(
            f"Its validation accuracy is {figure('accuracy', validation['accuracy'])}, "
            f"on {validation['n']:,} training rows that it did not see."
        )
    tried = []
    for path in sorted(folder.glob("sweeps/*.yaml")):
        if path.name != file.name and file.name not in opening_comment(path):
            continue
        sentences.append(
            f"sweeps/{path.name} compares settings by validation, with no test set. "
            f"Its note: “{opening_comment(path)}”"
        )
        space = yaml.safe_load(path.read_text("utf-8"))["sweep"]["space"]
        for grid in space if isinstance(space, list) else [space]:
            tried.append([path.stem, "; ".join(f"{k}: {setting_text(v)}" for k, v in grid.items())])
    yield from bullets(f"How the {what} was chosen", sentences)
    if sweep:
        table = search.leaderboard(sweep.report, 1000)
        yield from tabled(replace(table, title=f"Leaderboard of {run.name}"), "half")
    elif tried:
        note = "Once the sweep has been run, its leaderboard stands here."
        yield from tabled(
            TextTable(["Sweep", "Grid"], tried, f"Tried for {run.name}", note), "half"
        )
    lines = file.read_text("utf-8").splitlines()
    yield Verbatim(file.name, "\n".join(line for line in lines if not line.startswith("#")))


def textbook_steps(files, results):
    runs = entrants([nnlab.train(file, results).path for file in files])
    yield Heading("The textbook's steps")
    yield from bullets("One change at a time", [f"{f.stem}: {opening_comment(f)}" for f in files])
    yield from score_blocks(runs, "Accuracy of each step")
    yield from charted("Learning curves", overlaid_curves(runs))
    yield from tabled(pairs.pairs_table(runs), "wide")


def opening_comment(file):
    lines = takewhile(lambda line: line.startswith("#"), file.read_text("utf-8").splitlines())
    return " ".join(line.lstrip("# ") for line in lines if "It needs" not in line)


if __name__ == "__main__":
    print(write_lab_page())
