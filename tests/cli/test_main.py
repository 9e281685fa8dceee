import errno
import io
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from click.testing import CliRunner

import nnlab
from nnlab.cli.main import main
from nnlab.reports import listing
from tests.records import make_run

NNLAB = [sys.executable, "-m", "nnlab"]
HEAVY = {"numpy", "pydantic", "yaml", "tqdm", "numba", "scipy", "pandas", "matplotlib", "jinja2"}


def imported_by(folder, *arguments):
    code = (
        "import sys; from nnlab.cli.main import main;"
        "main(sys.argv[1:], standalone_mode=False); print(*sys.modules)"
    )
    command = [sys.executable, "-c", code, *arguments]
    return set(
        subprocess.check_output(command, cwd=folder, encoding="utf-8").splitlines()[-1].split()
    )


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_quick_commands_import_nothing_heavy(tmp_path, argument):
    make_run(tmp_path / "results", [0], [0], classes="ab")
    modules = imported_by(tmp_path, argument)
    assert "nnlab.cli.results" in modules
    assert not modules & HEAVY


@pytest.mark.parametrize(
    ("model", "unused"),
    [
        ("linear", "numba"),
        ("logistic", "numba"),
        ("svm", "nnlab.models.network"),
        ("kernel_ridge", "nnlab.models.network"),
        ("mlp", "nnlab.models.svm"),
    ],
)
def test_a_run_imports_only_its_own_model(tmp_path, model, unused):
    rows = "".join(f"{k % 7},{k % 11},{'ab'[k % 7 > 3]}\n" for k in range(60))
    (tmp_path / "rows.csv").write_text("u,v,label\n" + rows)
    (tmp_path / "run.yaml").write_text(f"data: rows.csv\nmodel: {{type: {model}}}")
    assert unused not in imported_by(tmp_path, "train", "run.yaml")
    assert unused not in imported_by(tmp_path, "evaluate", "latest", "rows.csv")


def test_the_version_is_printed():
    assert CliRunner().invoke(main, "--version").stdout == f"nnlab {nnlab.__version__}\n"


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (nnlab.InputError("Line 3 is wrong."), 2, "Error: Line 3 is wrong."),
        (nnlab.RunError("Diverged."), 1, "Error: Diverged."),
        (KeyboardInterrupt(), 130, "Interrupted."),
        (MemoryError(), 1, "Out of memory"),
        (OSError(errno.ENOSPC, "No space left", "a.npz"), 1, "a.npz: No space left. Free some"),
        (OSError(errno.EACCES, "Permission denied", "a.html"), 1, "a.html: Permission denied"),
    ],
)
def test_a_failure_is_one_line_and_its_status(monkeypatch, failure, status, message):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(listing, "summaries", fail)
    result = CliRunner().invoke(main, "list")
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in line


def test_a_closed_pipe_is_one_line(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        ended = subprocess.run(
            [*NNLAB, "list", "--csv"], cwd=tmp_path, stdout=pipe, stderr=subprocess.PIPE, text=True
        )
    assert ended.returncode == 1
    assert ended.stderr == "Error: The output was closed before all of it was written.\n"


@pytest.mark.parametrize("code_page", ["cp1250", "cp1251", "cp932", "gbk"])
def test_redirected_output_is_utf_8(tmp_path, monkeypatch, code_page):
    def redirected(*arguments):
        file = io.BytesIO()
        with redirect_stdout(stream := io.TextIOWrapper(file, code_page)):
            main(list(arguments), standalone_mode=False)
        stream.flush()
        return file.getvalue().decode("utf-8")

    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{k % 2 + k / 99},{['žluť', '猫'][k % 2]}\n" for k in range(20))
    Path("pets.csv").write_text(f"size,kind\n{rows}", "utf-8")
    Path("c.yaml").write_text("{data: cars, model: linear}")
    assert "R²" in redirected("train", "c.yaml")
    redirected("train", "c.yaml", "--set", "data=pets.csv")
    assert redirected("predict", "latest", "pets.csv").split()[1:3] == ["žluť", "猫"]


def test_a_misspelt_command_gets_the_right_one():
    result = CliRunner().invoke(main, "trian")
    assert result.exit_code == 2
    assert "'train'" in result.stderr


def test_the_shell_completes_commands_and_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = make_run(Path("results"), [0], [0], classes="ab")

    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return CliRunner().invoke(main, env={"_NNLAB_COMPLETE": "bash_complete", **words}).stdout

    assert complete("nnlab tr").split() == ["plain,train"]
    assert complete("nnlab report to").split() == [f"plain,{folder.name}"]
    assert "_NNLAB_COMPLETE=zsh_complete" in CliRunner().invoke(main, "completion zsh").stdout


def test_the_manual_names_every_command_and_option():
    manual = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    for name, command in main.commands.items():
        assert f"nnlab {name}" in manual
        for parameter in command.params:
            assert parameter.param_type_name == "argument" or parameter.opts[0] in manual
