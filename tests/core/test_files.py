import errno

import pytest

from nnlab.core.files import replacing


def test_a_failure_to_write_names_the_file_and_leaves_no_trace(tmp_path):
    with pytest.raises(OSError, match="full") as full, replacing(tmp_path / "out"):
        raise OSError(errno.ENOSPC, "The disk is full")
    assert (full.value.errno, full.value.filename) == (errno.ENOSPC, str(tmp_path / "out"))
    with pytest.raises(FileNotFoundError) as absent, replacing(tmp_path / "absent" / "out"):
        pass
    assert absent.value.filename == str(tmp_path / "absent" / "out")
    assert not list(tmp_path.iterdir())


def test_other_failures_keep_their_text_and_their_file(tmp_path):
    with pytest.raises(OSError, match=r"^encoder error$"), replacing(tmp_path / "out"):
        raise OSError("encoder error")
    with pytest.raises(FileNotFoundError) as absent, replacing(tmp_path / "out"):
        (tmp_path / "other").read_bytes()
    assert absent.value.filename == str(tmp_path / "other")
