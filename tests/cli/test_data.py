import gzip
import hashlib
import io
import shutil
import struct
import subprocess
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

from nnlab.cli.main import main
from nnlab.config.data import Data
from nnlab.data.loading import load_dataset
from nnlab.data.official import DOWNLOADS

RANDOM = np.random.default_rng(0)
DIGITS = RANDOM.integers(0, 256, (30, 784), dtype=np.uint8)
PHOTOS = RANDOM.integers(0, 256, (30, 3072), dtype=np.uint8)
LABELS = np.arange(30, dtype=np.uint8) % 10
CIFAR_MIRRORS = DOWNLOADS["cifar10"].mirrors  # before the tests put their own in place


def nnlab(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)], catch_exceptions=False)


def idx_files():
    for rows in (slice(20), slice(20, 30)):
        count = len(LABELS[rows])
        yield gzip.compress(struct.pack(">4i", 2051, count, 28, 28) + DIGITS[rows].tobytes())
        yield gzip.compress(struct.pack(">2i", 2049, count) + LABELS[rows].tobytes())


def cifar_archive(images, labels):
    names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
    batches = dict(zip(names, np.split(np.c_[labels, images], 6), strict=True))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name in reversed(names):  # the official archive is not in order either
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = batches[name].size
            archive.addfile(member, io.BytesIO(batches[name].tobytes()))
    return packed.getvalue()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NNLAB_DATA", str(tmp_path / "sets"))
    monkeypatch.setenv("NNLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    for name, download in DOWNLOADS.items():
        monkeypatch.setitem(DOWNLOADS, name, replace(download, mirrors=("nowhere/",)))
    monkeypatch.setattr("nnlab.data.download.PAUSES", (0, 0, 0))
    return tmp_path / "sets"


class Server(SimpleHTTPRequestHandler):
    """Each of its `troubles` spoils one request for a file that it has."""

    troubles = iter(())

    def do_GET(self):
        trouble = None if "gone" in self.path else next(self.troubles, None)
        if trouble is None:
            super().do_GET()
        elif trouble == "busy":
            self.send_error(503)
        else:
            self.send_response(200)
            self.send_header(
                *{"cut": ("Content-Length", 99), "page": ("Content-Type", "text/html")}[trouble]
            )
            self.end_headers()

    def do_CONNECT(self):
        self.send_error(407)


@pytest.fixture
def publish(tmp_path):
    """Puts a set's archives on a local server, behind a first mirror that lacks them."""
    site = tmp_path / "site"
    site.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(Server, directory=site))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    address = f"http://127.0.0.1:{server.server_port}/"

    def publish(name, contents, **changes):
        archives = []
        for archive, content in zip(DOWNLOADS[name].archives, contents, strict=True):
            (site / archive.name).write_bytes(content)
            sums = [hashlib.sha256(c).hexdigest() for c in (content, gzip.decompress(content))]
            inner = archive.unpacked_sha256 and sums[1]
            archives.append(
                replace(archive, size=len(content), sha256=sums[0], unpacked_sha256=inner)
            )
        mirrors = (address + "gone/", address)
        DOWNLOADS[name] = replace(DOWNLOADS[name], mirrors=mirrors, archives=archives, **changes)
        return site

    yield publish
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_get_writes_a_set_that_loads_by_name(name, publish, folder):
    publish(name, idx_files())
    assert nnlab("get", name).stdout.strip() == str(folder / f"{name}.rdata")
    dataset = load_dataset(Data(path=name), 0)
    assert_array_equal(np.r_[dataset.train.x, dataset.test.x], DIGITS)
    assert_array_equal(np.r_[dataset.train.y, dataset.test.y], LABELS)
    assert len(list(folder.iterdir())) == 1


def test_the_small_cifar_is_the_first_images_with_class_names(publish):
    assert DOWNLOADS["cifar10-small"].rows == (4000, 1000)
    publish("cifar10-small", [cifar_archive(PHOTOS, LABELS)], rows=(12, 3))
    nnlab("get", "cifar10-small")
    dataset = load_dataset(Data(path="cifar10-small"), 0)
    assert_array_equal(dataset.train.x, PHOTOS[:12])
    assert_array_equal(dataset.test.x, PHOTOS[25:28])
    assert dataset.layout.class_names[::9] == ("airplane", "truck")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_r_loads_what_get_writes(publish):
    publish("cifar10", [cifar_archive(PHOTOS, LABELS)])
    nnlab("get", "cifar10")
    code = 'load("sets/cifar10.rdata"); cat(dim(train.Y), test.labels, train.X[2, ])'
    printed = subprocess.check_output(["Rscript", "-e", code], text=True)
    assert list(map(int, printed.split())) == [25, 10, *LABELS[25:], *PHOTOS[1]]


@pytest.mark.parametrize("damage", ["cut", "gone"])
def test_a_broken_download_leaves_nothing(damage, publish, folder):
    file = publish("mnist", idx_files()) / "t10k-images-idx3-ubyte.gz"
    file.write_bytes(file.read_bytes()[:100]) if damage == "cut" else file.unlink()
    result = nnlab("get", "mnist")
    assert result.exit_code == 1
    assert {"cut": "wrong SHA-256", "gone": "HTTP status 404"}[damage] in result.stderr
    assert list(folder.iterdir()) == []


def test_a_busy_or_broken_server_is_asked_again(publish, monkeypatch):
    publish("mnist", idx_files())
    monkeypatch.setattr(Server, "troubles", iter(["busy"] * 3 + ["page"] + ["busy", "cut"]))
    assert "HTTP status 503" in nnlab("get", "mnist", "--quiet").stderr
    assert "a web page came" in nnlab("get", "mnist", "--quiet").stderr
    assert nnlab("get", "mnist").exit_code == 0


def test_one_download_serves_both_cifar_sets(publish, folder):
    archive = cifar_archive(PHOTOS, LABELS)
    publish("cifar10", [archive])
    site = publish("cifar10-small", [archive])
    assert nnlab("get", "cifar10-small").exit_code == 0
    (site / "cifar-10-binary.tar.gz").unlink()
    assert nnlab("get", "cifar10").exit_code == 0
    assert_array_equal(load_dataset(Data(path="cifar10"), 0).train.x, PHOTOS[:25])


@pytest.mark.parametrize(
    ("proxy", "cause"),
    [(None, "TLS failed"), ("http://{}", "407"), ("ftp://{}", "the proxy failed")],
)
def test_a_proxy_or_tls_failure_gives_its_cause(publish, monkeypatch, proxy, cause):
    publish("mnist", idx_files())
    own = DOWNLOADS["mnist"].mirrors[-1].removeprefix("http://")  # it speaks no TLS
    DOWNLOADS["mnist"] = replace(DOWNLOADS["mnist"], mirrors=[f"https://{own}"])
    if proxy:
        monkeypatch.setenv("https_proxy", proxy.format(own))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
    result = nnlab("get", "mnist")
    assert result.exit_code == 1 and cause in result.stderr and "SHA-256" not in result.stderr


def test_cifar_has_a_second_address():
    assert len(set(CIFAR_MIRRORS)) > 1


def test_the_python_cifar_is_refused_with_the_file_to_get(tmp_path):
    (tmp_path / "cifar-10-python.tar.gz").write_bytes(gzip.compress(b"pickles"))
    for place in (tmp_path, tmp_path / "cifar-10-python.tar.gz"):
        result = nnlab("get", "cifar10", "--from", place)
        assert result.exit_code == 2 and "Get nowhere/cifar-10-binary.tar.gz" in result.stderr
    assert "pickles" in result.stderr


def test_get_never_replaces_a_file(folder):
    folder.mkdir()
    (folder / "mnist.rdata").write_text("mine")
    assert "already there" in nnlab("get", "mnist").stderr
    assert (folder / "mnist.rdata").read_text() == "mine"


def test_get_from_local_archives_packed_or_not(publish, folder):
    site = publish("mnist", idx_files())
    packed = site / "train-images-idx3-ubyte.gz"
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    packed.unlink()
    assert nnlab("get", "mnist", "--from", site).exit_code == 0
    assert_array_equal(load_dataset(Data(path="mnist"), 0).train.x, DIGITS[:20])
    wrong = nnlab("get", "fashion-mnist", "--from", site)
    assert (wrong.exit_code, "another set" in wrong.stderr) == (2, True)


def test_list_shows_files_and_what_to_get(folder):
    folder.mkdir()
    (folder / "mine.csv").touch()
    listed = nnlab("list").stdout
    assert all(text in listed for text in ("mine.csv", "iris.csv", "nnlab data get cifar10"))


def test_show_a_table(tmp_path):
    (tmp_path / "t.csv").write_text("size,colour,kind\n" + "1,red,a\n,blue,b\n" * 5)
    shown = " ".join(nnlab("show", "t.csv", "--target", "kind").stdout.split())
    assert "classification Rows: 10 (8 training, 2 test)" in shown
    assert "size 1 to 1 5 colour blue, red 0" in shown
    assert "a 4 1 b 4 1" in shown


def test_show_saves_a_line_of_images_for_each_class():
    assert "images of 1 x 28 x 28" in nnlab("show", "mnist.small", "--images", "s.png").stdout
    train = load_dataset(Data(path="mnist.small"), 0).train
    with Image.open("s.png") as sheet:
        second_line = np.asarray(sheet)[::2, ::2, 0][30:58, 1:29]
    assert_array_equal(second_line.ravel(), train.x[train.y == 1][0])
    assert nnlab("show", "iris", "--images", "s.png").exit_code == 2
