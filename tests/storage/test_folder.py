import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnlab.core.errors import InputError
from nnlab.core.files import replacing
from nnlab.storage.archives import read_arrays, write_arrays
from nnlab.storage.folder import find_run, new_run_folder, read_report
from tests.records import make_run


def run(out, name):
    return make_run(out, [0, 1], [0, 1], classes="ab", name=name)


def test_runs_started_together_get_a_folder_each(tmp_path):
    def start(_):
        with new_run_folder(tmp_path, "my data/set: svm") as folder:
            return folder

    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(start, range(16)))
    assert len(folders) == 16
    assert all(folder.name.startswith("my-data-set-svm-") for folder in folders)


def test_a_failure_removes_an_empty_folder_but_keeps_work(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_run_folder(tmp_path, "empty"):
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), new_run_folder(tmp_path, "used") as used:
        (used / "trials.csv").touch()
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [used]


def test_a_read_only_folder_is_named_before_any_work(tmp_path, monkeypatch):
    def refuse(*_, **__):  # permissions would not stop root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(Path, "mkdir", refuse)
    with pytest.raises(InputError, match=r"Read-only.*--out"), new_run_folder(tmp_path, "a"):
        pytest.fail("The work began")


def test_a_failed_write_keeps_the_old_file_and_names_it(tmp_path):
    path = tmp_path / "report.json"
    path.write_text("old")
    with pytest.raises(OSError) as caught, replacing(path) as file:
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, str(path))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


def test_a_run_is_found_by_path_prefix_or_latest(tmp_path):
    first, second = run(tmp_path, "iris-svm"), run(tmp_path, "iris-mlp")
    assert find_run(str(first), Path("elsewhere")) == first
    assert find_run("iris-s", tmp_path) == first
    assert find_run(str(tmp_path / "iris-s"), Path("elsewhere")) == first
    assert find_run("latest", tmp_path) == second
    with pytest.raises(InputError, match="fits 2 runs"):
        find_run("iris", tmp_path)
    with pytest.raises(InputError, match="no run 'wine'"):
        find_run("wine", tmp_path)


def test_a_whole_name_wins_over_longer_names(tmp_path):
    first = run(tmp_path, "a")
    shutil.copytree(first, f"{first}-2")
    assert find_run(first.name, tmp_path) == first


def test_latest_does_not_depend_on_the_order_of_copying(tmp_path):
    first, second = run(tmp_path / "old", "a"), run(tmp_path / "old", "b")
    for folder in (second, first):
        shutil.copytree(folder, tmp_path / "new" / folder.name, copy_function=shutil.copy)
    assert find_run("latest", tmp_path / "new").name == second.name


def test_latest_passes_over_an_unfinished_run_and_says_so(tmp_path, caplog):
    done = run(tmp_path, "done")
    with new_run_folder(tmp_path, "killed") as killed:
        os.utime(killed, (0, read_report(done)["finished"] + 1))
    assert find_run("latest", tmp_path) == killed
    assert find_run("latest", tmp_path, finished=True) == done
    assert f"{killed.name} is unfinished" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": "x"}', "damaged"),
        ('{"format": 1}', "damaged"),
        (json.dumps({"format": 3}), "Upgrade nnlab"),
    ],
)
def test_a_report_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "report.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_report(tmp_path)


def test_a_newer_archive_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "model.npz", format=3)
    with pytest.raises(InputError, match=r"model\.npz has format 3.*Upgrade"):
        read_arrays(tmp_path / "model.npz")


def test_an_archive_of_pickles_is_not_opened(tmp_path):
    np.savez(tmp_path / "model.npz", format=1, weights=np.array([{}], object))
    with pytest.raises(InputError, match="damaged"):
        read_arrays(tmp_path / "model.npz")


def test_a_shortened_shape_in_an_archive_is_noticed(tmp_path):
    path = tmp_path / "model.npz"
    write_arrays(path, {"weights": np.arange(9000.0)})
    path.write_bytes(path.read_bytes().replace(b"(9000,)", b"(1000,)"))
    with pytest.raises(InputError, match="damaged"):
        read_arrays(path)


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_damage_never_gives_other_weights(tmp_path_factory, where, flip, cut):
    path = tmp_path_factory.mktemp("run") / "model.npz"
    write_arrays(path, {"weights": np.arange(30.0)})
    content = bytearray(path.read_bytes())
    place = int(where * len(content))
    content[place] ^= flip
    path.write_bytes(content[:place] if cut else content)
    try:
        arrays = read_arrays(path)
    except InputError as error:
        assert f"{path} is damaged" in str(error)
    else:
        np.testing.assert_array_equal(arrays["weights"], np.arange(30.0))
