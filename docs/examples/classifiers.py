"""Three simulations that show what the NP classifier is for. Prints figures and draws a PNG."""

import argparse

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special, stats
from sklearn.linear_model import LogisticRegression

import npgene

ALPHA = 0.05
SAMPLES = 1000


def two_normals(ax: Axes, cohorts: int) -> None:
    """N(0, 1) against N(2, 1): an observed type I error of α is no bound on the true one."""
    rng = np.random.default_rng(1)
    empirical, umbrella = [], []
    for seed in range(cohorts):
        y = rng.integers(2, size=SAMPLES)
        X = rng.normal(2 * y)[:, None]
        empirical.append(stats.norm.sf(np.quantile(X[y == 0], 1 - ALPHA, method="inverted_cdf")))
        model = npgene.NPClassifier(protected=0, alpha=ALPHA, random_state=seed).fit(X, y)
        at_0, at_1 = model.decision_function([[0], [1]])  # A straight line, which is 0 at the cut.
        umbrella.append(stats.norm.sf(at_0 / (at_0 - at_1)))
    ax.set_title("N(0, 1) against N(2, 1)")
    draw_errors(ax, {"Empirical threshold": empirical, "NPClassifier": umbrella})


def logistic_model(ax: Axes, cohorts: int) -> None:
    """The right model, fitted well, still misses α: it minimises the overall error."""
    rng = np.random.default_rng(2)
    population = rng.normal(size=(200_000, 2))
    protected_share = special.expit(-(1 + population @ [2, 3]))
    errors: dict[str, list[float]] = {"Logistic regression": [], "NPClassifier": []}
    for seed in range(cohorts):
        X = rng.normal(size=(SAMPLES, 2))
        y = rng.binomial(1, special.expit(1 + X @ [2, 3]))
        umbrella = npgene.NPClassifier(protected=0, alpha=ALPHA, random_state=seed)
        for found, model in zip(errors.values(), (LogisticRegression(), umbrella), strict=True):
            found.append(np.average(model.fit(X, y).predict(population), weights=protected_share))
    ax.set_title("P(Y = 1) = 1 / (1 + exp(−1 − 2·X1 − 3·X2))")
    draw_errors(ax, errors)


def two_features(ax: Axes) -> None:
    """Which feature is better depends on α."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=SAMPLES)
    X = rng.normal(y[:, None], np.where(y[:, None], [1, 6**0.5], 1))
    classes = np.where(y, "Normal", "Tumour")
    first, second = (
        npgene.np_roc(
            "lda", X[:, [j]], classes, protected="Tumour", delta=0.1, splits=11, random_state=0
        )
        for j in (0, 1)
    )
    ax.set_title("Variance 1 (feature 1) against variance 6 (feature 2)")
    npgene.plot_comparison(first, second, labels=("Feature 1", "Feature 2"), ax=ax)
    comparison = npgene.compare_bands(first, second)
    print(ax.get_title())
    for name, ranges in (("Feature 1", comparison.first), ("Feature 2", comparison.second)):
        print(f"  {name} wins at α in", ", ".join(f"{a:.3f}–{b:.3f}" for a, b in ranges))


def draw_errors(ax: Axes, errors: dict[str, list[float]]) -> None:
    """Histograms of the population type I error over the cohorts."""
    print(ax.get_title())
    bins = np.histogram_bin_edges(np.concatenate(list(errors.values())), bins=60)
    for (name, found), colour in zip(errors.items(), ("#D55E00", "#0072B2"), strict=True):
        label = f"{name}: above α in {np.mean(np.array(found) > ALPHA):.1%}"
        ax.hist(found, bins.tolist(), color=colour, alpha=0.6, label=label)
        low, median, high = np.quantile(found, [0.25, 0.5, 0.75])
        print(f"  {label}; median {median:.3f}, quartiles {low:.3f}–{high:.3f}")
    ax.axvline(ALPHA, ymax=0.8, color="0.2", linestyle="--", label=f"α = {ALPHA}")
    ax.set(xlabel="Population type I error", ylabel="Cohorts", ylim=(0, 1.25 * ax.get_ylim()[1]))
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(fontsize="small", frameon=False, loc="upper right")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=1000)
    parser.add_argument("--out", default="classifiers.png")
    options = parser.parse_args(arguments)
    figure = Figure(figsize=(15, 4.6), layout="constrained")
    axes = figure.subplots(1, 3)
    two_normals(axes[0], options.cohorts)
    logistic_model(axes[1], options.cohorts)
    two_features(axes[2])
    figure.savefig(options.out, dpi=110)
    print("Wrote", options.out)


if __name__ == "__main__":
    main()
