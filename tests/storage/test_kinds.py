import subprocess
import sys

import pytest

from nnlab.storage.kinds import KINDS, MODULES
from tests.export.test_coverage import saved_kinds


def test_each_listed_tag_is_in_its_module():
    kinds = saved_kinds()
    assert {tag: kinds[tag].__module__.removeprefix("nnlab.") for tag in MODULES} == MODULES


def test_a_new_process_finds_every_tag():
    parts = saved_kinds().keys() - MODULES.keys() - {"kept", "unfinished"}  # their readers' own
    code = (
        "import sys; from nnlab.storage.kinds import KINDS;"
        "print(*(KINDS[tag].tag for tag in sys.argv[1:]))"
    )
    found = subprocess.check_output([sys.executable, "-c", code, *parts], text=True)
    assert set(found.split()) == parts


def test_a_tag_cannot_name_a_module():
    with pytest.raises(KeyError):
        KINDS["antigravity"]
    assert "antigravity" not in sys.modules
