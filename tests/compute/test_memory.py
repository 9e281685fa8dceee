import numpy as np

from nnlab.compute.memory import Buffer, container_room


def test_a_containers_limit_counts(tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    assert container_room(tmp_path) == []
    (tmp_path / "memory.max").write_text(f"{10**11}\n")
    assert 9e10 < container_room(tmp_path)[0] < 1e11


def test_a_buffer_gives_the_same_aligned_memory_again():
    buffer = Buffer()
    first = buffer((5, 7), np.float32)
    assert first.ctypes.data % 64 == 0 and not first.any()
    assert np.shares_memory(first, buffer((3, 2), np.float32))
    assert buffer((9, 9), np.float64).shape == (9, 9)
