import numpy as np

from npgene.stats import ties


def test_last_bits_never_decide():
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = np.array([1, 3, -2, 3, 0, 1, -2, 1]) * (1 + 1e-14 * rng.normal(size=8))
        assert ties.first_largest(values) == 1
        assert ties.largest(values, 4).tolist() == [0, 1, 3, 5]
        assert ties.descending(values).tolist() == [1, 3, 0, 5, 7, 4, 2, 6]


def test_real_differences_do():
    values = 1 + 1e-7 * np.arange(3)
    assert ties.first_largest(values) == 2
    assert ties.largest(values, 2).tolist() == [1, 2]
    assert ties.largest(values, 9).tolist() == [0, 1, 2]
    assert ties.descending(values).tolist() == [2, 1, 0]
