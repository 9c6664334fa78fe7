import numpy as np
import pytest

from npgene.stats.ridge import kernel_ridge, leave_one_out_ridge, ridge_fit


@pytest.mark.parametrize("n_features", [5, 100])
def test_leave_one_out_predictions_equal_refitting(n_features):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n_features, 70))
    target = rng.normal(size=70)
    refitted = []
    for sample in range(70):
        rest = np.delete(features, sample, axis=1)
        gram = rest @ rest.T + 2 * np.eye(n_features)
        weights = np.linalg.solve(gram, rest @ np.delete(target, sample))
        refitted.append(weights @ features[:, sample])
    primal = leave_one_out_ridge(features, features @ features.T, 2, target)
    dual = kernel_ridge(features.T @ features, 2, target)[1]
    np.testing.assert_allclose([primal, dual], [refitted, refitted], atol=1e-10)


def test_a_failed_factorisation_is_not_used():
    with pytest.raises(np.linalg.LinAlgError):
        ridge_fit(-np.eye(3), 0.5, np.eye(3))


def test_fitted_values_equal_those_of_the_normal_equations():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(80, 5)), rng.normal(size=(80, 3))
    weights = np.linalg.solve(features.T @ features + 2 * np.eye(5), features.T @ targets)
    fitted = ridge_fit(features @ features.T, 2, targets)
    np.testing.assert_allclose(fitted, features @ weights, atol=1e-12)
