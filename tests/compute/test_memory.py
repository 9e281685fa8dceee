import numpy as np
import pytest

from nnlab.compute.memory import Buffer, container_room


@pytest.mark.parametrize(
    "line, top, limit, used, unlimited",
    [
        ("0::/users/me/job", "", "memory.max", "anon", "max"),
        ("4:memory:/users/me/job", "memory", "memory.limit_in_bytes", "total_rss", 2**63 - 4096),
    ],
)
def test_the_tightest_of_nested_limits_counts(tmp_path, line, top, limit, used, unlimited):
    def group(name, most, held):
        folder = tmp_path / "sys/fs/cgroup" / top / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{most}\n")
        (folder / "memory.stat").write_text(f"file 700\n{used} {held}\n")

    assert not list(container_room(tmp_path))  # as on Windows or a Mac
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"3:cpu,cpuacct:/other\n{line}\n")
    group("", 9000, 1000)  # a container sees its own group as the top
    assert min(container_room(tmp_path)) == 8000
    group("users", 5000, 1000)
    group("users/me", 4500, 100)
    group("users/me/job", unlimited, 50)
    assert min(container_room(tmp_path)) == 4000


def test_a_buffer_gives_the_same_aligned_memory_again():
    buffer = Buffer()
    first = buffer((5, 7), np.float32)
    assert first.ctypes.data % 64 == 0 and not first.any()
    assert np.shares_memory(first, buffer((3, 2), np.float32))
    assert buffer((9, 9), np.float64).shape == (9, 9)
