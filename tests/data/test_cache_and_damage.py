import gzip
import io
import os
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nnlab.core.errors import InputError
from nnlab.data import cache, download
from nnlab.data.readers import packing, read_file


def test_a_second_load_imports_no_parser(load):
    load("mnist.small"), load("iris")
    code = """import sys
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset
print([len(load_dataset(Data(path=name), 0).train) for name in ("mnist.small", "iris")])
print({"rdata", "pandas", "scipy", "PIL", "pyarrow"} & set(sys.modules))"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.splitlines() == ["[4000, 120]", "set()"]


def test_a_change_of_equal_size_and_time_is_seen(write):
    path = write("a,b\n2,1\n")
    before = path.stat()
    read_file(path)
    write("a,b\n3,1\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_file(path)[""].cells(0) == [3]


def test_a_damaged_or_unwritable_cache_costs_only_time(load, cache_folder, write, monkeypatch):
    expected = load("mtcars").fingerprint
    [entry] = cache_folder.iterdir()
    good = entry.read_bytes()
    for place in range(0, len(good), 97):
        entry.write_bytes(good[:place] + b"7" + good[place + 1 :] if place % 2 else good[:place])
        assert load("mtcars").fingerprint == expected
    monkeypatch.setenv("NNLAB_CACHE", str(write("a file, not a folder")))
    assert load("mtcars").fingerprint == expected


def test_a_large_files_entry_is_whole_when_the_process_ends(write, cache_folder):
    path = write("a,b\n" + "0.123456789012,word\n" * (cache.WRITTEN_ASIDE // 20 + 1))
    code = f"""import sys, pathlib
from nnlab.data.readers import read_file
print(len(read_file(pathlib.Path({str(path)!r}))[""]), "pyarrow" in sys.modules)"""
    printed = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert [each.split() for each in printed] == [["419431", "True"], ["419431", "False"]]


def test_the_cache_is_bounded(write, cache_folder, monkeypatch):
    monkeypatch.setattr(cache, "CAPACITY", 2000)
    for number in range(20):
        read_file(write(f"a,b\n1,{number}\n"))
    assert 0 < sum(entry.stat().st_size for entry in cache_folder.iterdir()) <= 2000


def test_an_r_vector_past_the_limit_is_refused_unread(write):
    header = b"X\n" + struct.pack(">5i", 2, 0, 0, 14, 2**30)
    with pytest.raises(InputError, match="more than 4 GiB"):
        read_file(write(gzip.compress(header), "huge.rds"))


def test_packed_tables_past_the_limit_are_refused_in_little_memory(write, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "LIMIT", 2**25)
    np.savez_compressed(tmp_path / "huge.npz", x=np.zeros(2**25 + 1, np.uint8))
    for path in (tmp_path / "huge.npz", write(gzip.compress(b"1,2\n" * 2**20) * 100)):
        tracemalloc.start()
        with pytest.raises(InputError, match="limit"):
            read_file(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**25


def test_a_sheet_with_a_far_cell_is_refused_unread(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_file(tmp_path / "far.xlsx")


def test_a_far_index_in_a_sparse_file_is_refused(write):
    with pytest.raises(InputError, match="limit"):
        read_file(write("1 1:2 999999999:1\n"))


def test_pickled_objects_are_never_loaded(tmp_path, load):
    np.savez(tmp_path / "pickled.npz", x=np.eye(2), y=np.array([{}, {}]))
    with pytest.raises(InputError, match="not a plain array"):
        load(tmp_path / "pickled.npz")


@pytest.fixture(scope="module")
def valid_files(forms):
    names = "frames frames_matrix_column ascii beside_closure sparse_dgCMatrix altrep_wrapped"
    packed = [(forms / "iris" / f"{name}.rdata").read_bytes() for name in names.split()]
    arrays = io.BytesIO()
    np.savez(arrays, x=np.eye(10), y=np.arange(10) % 2)
    plain = [packing.unpacked(content).read() for content in packed]
    return [*plain, packed[0], arrays.getvalue(), (forms / "expected_test.csv").read_bytes()]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(random=st.randoms(use_true_random=True))
def test_damage_gives_a_message_or_valid_data(valid_files, load, write, random):
    content = bytearray(random.choice(valid_files))
    for _ in range(random.randrange(4)):
        content[random.randrange(len(content))] = random.choice(b'\0\1\2\x0d\x13\xff",\n9')
    if random.random() < 0.2:
        del content[random.randrange(len(content)) :]
    try:
        dataset = load(write(bytes(content), "damaged"))
    except InputError as error:
        assert "damaged" in str(error) or "too few" in str(error)
    else:
        assert dataset.train.x.shape == (len(dataset.train.y), dataset.layout.width)
        assert np.isfinite(dataset.train.y).all()
        assert not np.isinf(dataset.train.x).any()


def test_a_damaged_xz_archive_of_a_named_set_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setenv("NNLAB_DATA", str(tmp_path / "sets"))
    archive = write(b"\xfd7zXZ\x00" + b"damaged" * 9, "train-images-idx3-ubyte.gz")
    with pytest.raises(InputError, match="wrong SHA-256"):
        download.get("mnist", archive)
