import numpy as np
from PIL import Image

from nnlab.reports import plots
from nnlab.reports.blocks import eight_bit
from nnlab.reports.charts import Chart
from tests.pages import AWKWARD, ParsedPage, content, drawn, words
from tests.records import make_run, sweep_extra


def test_names_stay_text_and_nothing_is_fetched(tmp_path):
    folder = make_run(
        tmp_path, [0, 1, 2, 3], [1, 2, 3, 0], classes=AWKWARD, name=AWKWARD[0], notes=AWKWARD
    )
    page = ParsedPage(folder)
    assert page.after("True", 4) == AWKWARD
    assert not any(tag in ("script", "link") or "onload" in attrs for tag, attrs in page.tags)
    assert all(source.startswith("data:image/") for source in page.images.values())


def test_names_stay_text_in_plots(tmp_path):
    truth = np.arange(6.0).reshape(3, 2)
    page = ParsedPage(make_run(tmp_path, truth, truth + 1, targets=[AWKWARD[0], "$x^$"]))
    assert "True $x^$" in words(page.images["Predicted against true $x^$"])
    assert f"Predicted {AWKWARD[0]}" in words(page.images[f"Residuals of {AWKWARD[0]}"])


def test_a_network_shows_its_curves_mistakes_and_weights(tmp_path):
    history = [{"epoch": e, "train_loss": 1 / e**3, "validation_loss": 2 / e} for e in (1, 2, 3)]
    unit = np.array([[[[-2.0, 0], [1, 2]]]])
    page = ParsedPage(
        make_run(tmp_path, [0, 0], [0, 1], classes="ab", history=history, first_layer=unit)
    )
    assert {"train", "validation", "Epoch", "0.1"} <= words(page.images["Loss by epoch"])
    pixels = np.random.default_rng(0).integers(256, size=(2, 4, 4), dtype=np.uint8)
    np.testing.assert_array_equal(Image.open(content(page.images["test row 2"])), pixels[1])
    np.testing.assert_array_equal(
        Image.open(content(page.images["Unit 1"])), [[0, 128], [191, 255]]
    )


def test_colour_channels_are_planes():
    red = np.array([[[255, 9]], [[0, 8]], [[0, 7]]], np.uint8)
    assert eight_bit(red)[0, 1].tolist() == [9, 8, 7]


def test_a_two_key_grid_becomes_a_heat_map(tmp_path):
    points = [{"model.C": c, "model.gamma": g} for c in (10.0, 2.0) for g in ("scale", 0.1)]
    extra = sweep_extra(points, [0.9, 0.8, 0.7, None])
    page = ParsedPage(make_run(tmp_path, [0], [0], classes="ab", extra=extra))
    grid = ["0.1", "scale", "2", "–", "70.00%", "10", "80.00%", "90.00%"]
    assert page.after("C ↓  gamma →", 8) == grid
    assert set(page.images) >= {"Accuracy against model.C", "Accuracy against model.gamma"}


def test_probabilities_are_plotted_and_class_names_stay_text(tmp_path):
    names = ["_hidden", *AWKWARD[:3]]
    page = ParsedPage(make_run(tmp_path, [0, 1, 2, 3] * 5, [0, 1, 2, 0] * 5, classes=names))
    for plot in ("ROC curve", "Precision against recall"):
        assert set(names) <= words(page.images[plot])
    assert "Probability of the likeliest class" in words(page.images["Reliability"])


def test_a_refitted_network_shows_the_curves_of_its_validation(tmp_path):
    refit = [{"epoch": e, "train_accuracy": 0.5} for e in (1, 2)]
    validated = [
        {"epoch": e, "train_accuracy": e / 4, "validation_accuracy": e / 5} for e in (1, 2)
    ]
    folder = make_run(tmp_path, [0], [0], classes="ab", history=refit, validation_history=validated)
    lines = drawn(folder)["accuracy-by-epoch"]
    assert lines["train"] == [[1, 0.25], [2, 0.5]]
    assert lines["validation"] == [[1, 0.2], [2, 0.4]]


def test_true_probabilities_lie_on_the_diagonal_though_many_are_equal():
    probability = np.repeat([0.25, 0.75], 100)
    came_true = np.repeat([False, True, False, True], [75, 25, 25, 75])
    figure = Chart("", plots.reliability(came_true, probability, "a")).figure()
    assert figure.axes[0].lines[-1].get_xydata().tolist() == [[0.25, 0.25], [0.75, 0.75]]
