import shlex
import sys

import pytest

import nnlab
from nnlab.core.shell import quoted, quoted_for_windows


@pytest.mark.parametrize(
    "text, typed",
    [
        (r"results\iris-svm-20260101", r"results\iris-svm-20260101"),
        (r"C:\Users\Zoë O'Neil\run", '"C:\\Users\\Zoë O\'Neil\\run"'),
        ("R&D (1).csv", '"R&D (1).csv"'),
        ("data.image=[1, 28, 28]", '"data.image=[1, 28, 28]"'),
        ("it's $(calc).csv", "'it''s $(calc).csv'"),
        ("", '""'),
    ],
)
def test_quotes_suit_the_systems_shell(text, typed):
    assert quoted_for_windows(text) == typed
    assert quoted(text) == (typed if sys.platform == "win32" else shlex.quote(text))


def test_a_hint_quotes_its_path(tmp_path):
    (folder := tmp_path / "my runs" / "iris-svm-20260101-120000").mkdir(parents=True)
    with pytest.raises(nnlab.InputError) as refusal:
        nnlab.load(folder)
    assert str(refusal.value).endswith(f"--resume {quoted(folder)}")
