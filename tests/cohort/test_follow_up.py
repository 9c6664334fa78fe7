import numpy as np
import pandas as pd
import pytest
from scipy import stats

from npgene import InputError, event_within
from npgene.certify.survival import kaplan_meier

TIMES = [10, 60, 70, 10, 60, 70, np.nan]


@pytest.mark.parametrize(
    ("yes", "no"),
    [(1, 0), (1.0, 0.0), (True, False), ("Dead", "alive"), ("1:DECEASED", "0:LIVING"), ("Y", "N")],
)
def test_events_as_people_code_them(yes, no):
    labels = event_within(TIMES, [yes, yes, yes, no, no, no, yes], 60).fillna("")
    assert labels.tolist() == ["event", "event", "no event", "", "no event", "no event", ""]


def test_series_are_joined_by_their_index():
    time, event = pd.Series([5, 5], ["a", "b"]), pd.Series([0, 1], ["b", "a"])
    assert event_within(time, event, 10).dropna().to_dict() == {"a": "event"}


@pytest.mark.parametrize(
    ("time", "event", "horizon", "message"),
    [
        ([1, 2], [1, 2], 5, "coded '1', '2', which does not say"),
        ([1, 2], pd.Series([1, 0], name="censored"), 5, "'censored' is coded '0', '1'"),
        ([1, 2], [1, 0], 0, "horizon"),
        ([1, 2], [1, 0], "5y", "horizon"),
        ([1, -2], [1, 0], 5, "is -2 in some sample"),
        ([1, ">60"], [1, 0], 5, "must be a number, and is '>60'"),
        ([1, 2], [1], 5, "one value for every sample"),
    ],
)
def test_refusals(time, event, horizon, message):
    with pytest.raises(InputError, match=message):
        event_within(time, event, horizon)


def test_a_weighted_curve_is_that_of_repeated_samples():
    rng = np.random.default_rng(0)
    times, events, weights = rng.integers(1, 30, 80), rng.random(80) < 0.6, rng.integers(1, 4, 80)
    curve = kaplan_meier(times, events, weights)
    repeated = stats.CensoredData.right_censored(times.repeat(weights), ~events.repeat(weights))
    np.testing.assert_allclose(curve["survival"], stats.ecdf(repeated).sf.evaluate(curve["time"]))
