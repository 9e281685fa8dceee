"""The RBF SVM (C 10, gamma scale) beside LIBSVM, a precomputed kernel, and Intel's oneDAL."""

from functools import partial

from benchmarks.cells import fit_and_predict, whole_job
from benchmarks.harness import real_data
from benchmarks.inputs import curve, images

SVM = {"type": "svm", "C": 10}


def run():
    yield fit_and_predict("SVM regression, 10,000 × 10", SVM, curve(10_000, 10), target=2)
    for name in ("mnist.small", "cifar10-small"):
        yield fit_and_predict(f"SVM fit and predict, {name}", SVM, images(name), target=3)
        yield from whole_job(
            f"Train an SVM from the R file, {name}",
            "train",
            partial(images, name),
            SVM,
            file=real_data(name),
            targets={"Python": 2, "command": 2},
        )


def full_mnist():
    yield fit_and_predict("SVM fit and predict, all of MNIST", SVM, images("mnist"), target=3)
