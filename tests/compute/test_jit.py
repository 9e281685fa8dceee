"""The cache of compiled code: it is used, and never gives wrong code."""

import importlib
import os
import pkgutil
import random
import subprocess
import sys
from collections import namedtuple

import numpy as np
import pytest
from numba.extending import is_jitted

import nnlab
from nnlab.compute import code_cache
from nnlab.compute.jit import compiled

SOURCE = """
STEP, TABLE = 1, np.array([0, 0])

@compiled
def helper(x, more=0):
    return x + STEP + more

@compiled
def loop(x):
    return 2 * helper(x) + TABLE[1]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(code_cache, "_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def defined(source=SOURCE, file="loops.py"):
    """The loop as a new process would find it: not yet compiled."""
    names = {"__name__": "builtins", "compiled": compiled, "np": np}
    exec(compile(source, file, "exec"), names)
    return names["loop"]


def test_the_same_code_in_another_place_is_not_compiled_again(folder):
    first, second = defined(), defined(f"# moved down\n\n{SOURCE}", "elsewhere.py")
    assert first(3) == second(3) == 8
    assert first.stats.cache_misses and not second.stats.cache_misses


@pytest.mark.parametrize(
    "old, new",
    [("x + STEP", "x - STEP"), ("= 1,", "= 5,"), ("0, 0", "0, 7"), ("=0", "=4"), ("2 *", "3 *")],
)
def test_an_edit_to_anything_that_a_loop_uses_is_noticed(folder, old, new):
    edited = SOURCE.replace(old, new)
    assert defined()(3) != defined(edited)(3) == defined(edited.replace("@compiled", ""))(3)


def test_a_tuples_fields_are_part_of_its_type(folder):
    source = "@compiled\ndef loop(pair): return pair.a"
    assert defined(source)(namedtuple("Pair", "a b")(1, 2)) == 1
    assert defined(source)(namedtuple("Pair", "b a")(1, 2)) == 2


def test_a_damaged_file_is_compiled_again_and_mended(folder):
    defined()(3)
    [path], rng = folder.glob("loop-*"), random.Random(0)
    flipped = bytearray(sound := path.read_bytes())
    flipped[rng.randrange(len(sound))] ^= 1
    another_loops = next(folder.glob("helper-*")).read_bytes()
    for damaged in (flipped, sound[: len(sound) // 2], b"", another_loops):
        path.write_bytes(damaged)
        first, second = defined(), defined()
        assert first(3) == second(3) == 8
        assert first.stats.cache_misses and not second.stats.cache_misses


def test_a_failed_write_leaves_no_stale_code(folder, monkeypatch):
    def full_disk(path):
        raise OSError(28, "No space left on device")

    edited = SOURCE.replace("2 *", "3 *")
    assert defined()(3) == 8
    with monkeypatch.context() as patch:
        patch.setattr(code_cache, "replacing", full_disk)
        assert defined(edited)(3) == 12
    assert defined(edited)(3) == 12


def test_nowhere_to_write_costs_only_time(folder):
    folder.write_text("a file is in the way")
    assert defined()(3) == 8


SCRIPT = """
import sys
from nnlab.compute.jit import compiled

def adding(step):
    return compiled(lambda x: x + step)

for step, x in map(eval, sys.argv[1:]):
    loop = adding(step)
    print(loop(x), len(loop.stats.cache_hits))
"""


def test_code_from_processes_that_ran_at_once_is_not_mixed_up(tmp_path):
    def start(*calls):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-c", SCRIPT, *calls]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)

    writers = [start("1, 10", "1, 0.5"), start("2, 10", "2, 0.5")]
    assert [writer.communicate()[0] for writer in writers] == ["11 0\n1.5 0\n", "12 0\n2.5 0\n"]
    reader = start("1, 10", "2, 10", "2, 0.5", "1, 0.5")
    assert reader.communicate()[0] == "11 1\n12 1\n2.5 1\n1.5 1\n"


def test_no_loops_key_holds_an_address_or_a_path():
    """Such a loop would be compiled in every run, or in every checkout."""
    names = [module.name for module in pkgutil.walk_packages(nnlab.__path__, "nnlab.")]
    floors = ("compute", "models", "features")
    modules = [importlib.import_module(name) for name in names if name.split(".")[1] in floors]
    loops = [value for module in modules for value in vars(module).values() if is_jitted(value)]
    assert len(loops) > 15
    for loop in loops:
        facts = repr(list(code_cache._facts(loop, [])))
        assert " at 0x" not in facts and repr(nnlab.__path__[0])[1:-1] not in facts
