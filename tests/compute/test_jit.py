import importlib
import inspect
import pkgutil

from numba.extending import is_jitted

import nnlab
from nnlab.compute.jit import helpers_digest


def test_an_edited_helper_leaves_no_stale_compiled_code(tmp_path):
    (tmp_path / "helper.py").write_text("A = 1")
    before = helpers_digest(tmp_path)
    (tmp_path / "helper.py").write_text("A = 2")
    assert helpers_digest(tmp_path) != before


def is_elementwise(value):
    return inspect.isfunction(value) and value.__code__.co_name == "on_arrays"


def test_compiled_loops_call_only_helpers_whose_edits_are_noticed():
    names = [module.name for module in pkgutil.walk_packages(nnlab.__path__, "nnlab.")]
    modules = [
        importlib.import_module(n) for n in names if n.split(".")[1] in ("models", "features")
    ]
    values = [value for module in modules for value in vars(module).values()]
    loops = {value.__wrapped__ for value in values if is_jitted(value) or is_elementwise(value)}
    assert len(loops) > 15
    for loop in loops:
        for name in loop.__code__.co_names:
            if is_jitted(helper := loop.__globals__.get(name)):
                assert helper.__module__.startswith((loop.__module__, "nnlab.compute"))
