import io
import runpy
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import npgene

NAMES = ("Basal", "Luminal")
STRONG = npgene.band_from_scores(range(100), range(80, 180), 0.05, NAMES)
WEAK = npgene.band_from_scores(range(100), range(100), 0.05, NAMES)


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_band_draws_its_bounds_in_the_class_names(ax):
    assert npgene.plot_band(STRONG, label="ESR1", ax=ax) is ax
    assert "Basal missed" in ax.get_xlabel() and "Luminal flagged" in ax.get_ylabel()
    lower, upper = (line for line in ax.lines if line.get_drawstyle() == "steps-post")
    np.testing.assert_array_equal(lower.get_xdata()[:-1], STRONG.alpha)
    np.testing.assert_array_equal(lower.get_ydata()[:-1], STRONG.lower)
    np.testing.assert_array_equal(upper.get_ydata()[:-1], STRONG.upper)
    assert legend(ax)[0].startswith("ESR1 (δ = 0.05")


def test_each_band_takes_its_own_colour(ax):
    for band in (STRONG, WEAK, STRONG):
        npgene.plot_band(band, ax=ax)
    assert len({tuple(shape.get_facecolor()[0]) for shape in ax.collections}) == 3


def test_comparison_marks_where_a_band_wins(ax):
    npgene.plot_comparison(WEAK, STRONG, labels=("TP53", "ESR1"), ax=ax)
    assert "ESR1 wins" in legend(ax) and "TP53 wins" not in legend(ax)
    bars = [path.get_extents().intervalx for path in ax.collections[-1].get_paths()]
    np.testing.assert_allclose(bars, npgene.compare_bands(WEAK, STRONG).second)


def test_comparison_says_when_neither_wins(ax):
    npgene.plot_comparison(WEAK, WEAK, ax=ax)
    assert ax.get_legend().get_title().get_text() == "Neither wins at any α"


def test_alpha_choice_marks_the_target_and_its_price(ax):
    choice = npgene.alpha_from_scores(range(100), range(80, 180), 0.2, 0.05, NAMES)
    npgene.plot_alpha_choice(choice, ax=ax)
    assert tuple(ax.lines[-1].get_xydata()[-1]) == (choice.alpha, 0.8)
    assert "Target: at most 20% of Luminal flagged" in legend(ax)


def test_roc_curve_alone_and_over_a_band(ax):
    X, y = np.random.default_rng(0).normal(size=(40, 1)), np.repeat(NAMES, 20)
    curve = npgene.cross_validated_roc("logistic", X, y, protected="Basal", random_state=0)
    alone = npgene.plot_roc(curve)
    pyplot.close(alone.figure)
    assert alone.get_xlabel() == "Observed type I error (Basal missed)"
    assert "Single folds" in legend(alone)
    npgene.plot_roc(curve, ax=npgene.plot_band(STRONG, ax=ax))
    np.testing.assert_array_equal(ax.lines[-1].get_ydata()[1:], curve.power)
    assert len(legend(ax)) == 2 and "bound α" in ax.get_xlabel()


def test_dollar_signs_in_a_name_are_not_mathematics(ax):
    band = npgene.band_from_scores([1], [2], 0.05, (r"$\nosuch$", "b"))
    assert r"\$\nosuch\$" in npgene.plot_band(band, ax=ax).get_xlabel()


def test_the_example_draws_its_figure(tmp_path, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/classifiers.py"))
    example["main"](["--cohorts", "5", "--out", str(tmp_path / "figure.png")])
    assert pyplot.imread(tmp_path / "figure.png").std() > 0
    assert "Feature 2 wins" in capsys.readouterr().out
