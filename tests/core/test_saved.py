import json
from dataclasses import dataclass

import numpy as np
import pytest

from nnlab.core.saved import Saved, from_arrays, same, to_arrays


@dataclass(frozen=True)
class Box(Saved, tag="box_for_tests"):
    content: object


def test_arrays_are_named_by_their_path_and_classes_by_their_tag():
    box = Box(({"W": np.eye(2), 3: ("a", None)}, Box(np.arange(3))))
    arrays = to_arrays(box)
    assert set(arrays) == {"outline", "content.0.W", "content.1.content"}
    assert json.loads(arrays["outline"].tobytes())["kind"] == "box_for_tests"
    reopened = from_arrays(arrays, Saved.kinds)
    assert same(reopened, box)
    assert reopened.content[0][3] == ("a", None)


def test_an_array_that_is_used_twice_is_stored_once():
    array = np.arange(3)
    arrays = to_arrays(Box((array, Box(array))))
    assert set(arrays) == {"outline", "content.0"}
    assert from_arrays(arrays, Saved.kinds).content[1].content.tolist() == [0, 1, 2]


def test_a_tag_names_one_class():
    with pytest.raises(TypeError, match="box_for_tests"):

        class Crate(Saved, tag="box_for_tests"):
            pass

    class Untagged(Box):
        pass

    with pytest.raises(KeyError):
        to_arrays(Untagged(1))
