"""The official archives of the sets that nnlab downloads, and their formats."""

import io
import tarfile
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from nnlab.core.arrays import Array
from nnlab.data.course import Labelled
from nnlab.data.readers.packing import unpacked


@dataclass(frozen=True)
class Archive:
    name: str
    size: int
    sha256: str
    unpacked_sha256: str | None = None  # recognises a copy that was unpacked or recompressed


@dataclass(frozen=True)
class Download:
    mirrors: tuple[str, ...]
    archives: tuple[Archive, ...]
    read: Callable[[list[bytes]], tuple[Labelled, Labelled]]
    rows: tuple[int | None, int | None] = (None, None)  # how many to keep, for training and test
    keep: bool = False  # whether its archives serve another set too


def _read_idx(contents: list[bytes]) -> tuple[Labelled, Labelled]:
    def labelled(images: bytes, labels: bytes) -> Labelled:
        pixels = np.frombuffer(unpacked(images).read(), np.uint8, offset=16)
        classes = np.frombuffer(unpacked(labels).read(), np.uint8, offset=8)
        return pixels.reshape(-1, 28 * 28), classes

    return labelled(*contents[:2]), labelled(*contents[2:])


def _read_cifar(contents: list[bytes]) -> tuple[Labelled, Labelled]:
    batches: dict[str, Array] = {}
    with tarfile.open(fileobj=io.BytesIO(contents[0])) as archive:
        for member in archive:
            if member.name.endswith(".bin") and (file := archive.extractfile(member)):
                batches[member.name] = np.frombuffer(file.read(), np.uint8).reshape(-1, 1 + 3072)
    *training, test = (batches[name] for name in sorted(batches))  # data_batch_1... test_batch
    train = np.concatenate(training)
    return (train[:, 1:], train[:, 0]), (test[:, 1:], test[:, 0])


_MNIST = Download(
    (
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
    ),
    (
        Archive(
            "train-images-idx3-ubyte.gz",
            9_912_422,
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
        ),
        Archive(
            "train-labels-idx1-ubyte.gz",
            28_881,
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
        ),
        Archive(
            "t10k-images-idx3-ubyte.gz",
            1_648_877,
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
        ),
        Archive(
            "t10k-labels-idx1-ubyte.gz",
            4_542,
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
            "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
        ),
    ),
    _read_idx,
)
_FASHION = Download(
    (
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
    ),
    (
        Archive(
            "train-images-idx3-ubyte.gz",
            26_421_880,
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
        ),
        Archive(
            "train-labels-idx1-ubyte.gz",
            29_515,
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
        ),
        Archive(
            "t10k-images-idx3-ubyte.gz",
            4_422_102,
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
        ),
        Archive(
            "t10k-labels-idx1-ubyte.gz",
            5_148,
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
            "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
        ),
    ),
    _read_idx,
)
_CIFAR = Download(
    ("https://cave.cs.toronto.edu/kriz/", "https://www.cs.toronto.edu/~kriz/"),
    (
        Archive(
            "cifar-10-binary.tar.gz",
            170_052_171,
            "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
        ),
    ),
    _read_cifar,
    keep=True,
)
DOWNLOADS = {
    "mnist": _MNIST,
    "fashion-mnist": _FASHION,
    "cifar10": _CIFAR,
    "cifar10-small": replace(_CIFAR, rows=(4000, 1000)),
}
