import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import storage
from core.errors import InputError
from core.learning.costs import Costs
from core.learning.curve import Curve, Traffic
from core.learning.experiment import Experiment, Fitted, doubling_sizes, split_units, trace_curve

TRAFFIC = Traffic(units=1000, decisions=3000)


@given(st.lists(st.integers(0, 30), min_size=1), st.randoms(), st.integers(0, 9))
def test_units_are_split_whole_and_whatever_the_order_of_rows(ids, random, seed):
    def placed(ids):
        return set(zip(ids, *split_units(pd.Series(ids), seed), strict=True))

    units = placed(ids)
    ranks = sorted(rank for _, rank, _ in units if rank >= 0)

    assert units == placed(random.sample(ids, len(ids)))
    assert len(units) == len(set(ids))
    assert all((rank < 0) != (fold < 0) for _, rank, fold in units)
    assert ranks == list(range((len(units) + 1) // 2))


def test_the_hold_out_can_be_given_or_capped():
    ids = pd.Series(range(100))
    rank, fold = split_units(ids, 0, held_out=(ids >= 70).to_numpy(), most_held_out=20)

    assert sorted(rank[:70]) == list(range(70))
    assert np.bincount(fold[70:] + 1).tolist() == [10, 5, 5, 5, 5]


def test_sizes_double_as_far_as_the_data_goes():
    assert doubling_sizes(10**6) == [1000, 2000, 4000, 8000, 16_000, 32_000]
    assert doubling_sizes(7999) == [1000, 2000, 4000]
    assert doubling_sizes(800) == [100, 200, 400, 800]


@pytest.fixture
def experiment():
    """Three rows a unit. The first ten training units have no yes."""
    rank, fold = split_units(pd.Series(np.arange(3000) // 3), 0)
    outcome = (np.random.default_rng(0).random(3000) < 0.2) & ~np.isin(rank, range(10))
    return Experiment(outcome, rank, fold, "response")


def trace(experiment, sizes, seen, **options):
    def learner(rows, progress):
        seen.append(set(rows))
        return Fitted(lambda at: np.where(experiment.outcome[at], 0.9, 0.1))

    def cell(model, size, progress):
        return experiment.measure(model, size, learner, progress)[0]

    return trace_curve(["oracle"], sizes, cell, TRAFFIC, **options)


def test_samples_are_nested_and_one_with_no_yes_is_skipped(experiment, tmp_path):
    seen = []
    storage.save(trace(experiment, [500, 10, 100], seen), tmp_path / "curve")
    empty, small, large = storage.load(Curve, tmp_path / "curve").points

    assert (empty.sound, empty.problem) == (False, "The sample has no response.")
    assert [len(rows) for rows in seen] == [300, 1500]
    assert seen[0] < seen[1]
    assert seen[1].isdisjoint(experiment.holdout)
    assert (small.scored.auc, small.validation_loss) == pytest.approx((1, -np.log(0.9)))
    assert large.validation_loss is None


def test_a_curve_with_no_sound_point_is_a_message(experiment):
    with pytest.raises(InputError, match="The sample has no response"):
        trace(experiment, [5, 10], [])


def test_the_stopping_rule_ends_a_flat_curve(experiment):
    curve = trace(experiment, [25, 50, 100, 200, 400], [], stop_at=Costs())

    assert [point.size for point in curve.points] == [25, 50, 100]


@pytest.mark.parametrize(("yes", "message"), [(3, "has 3 responses"), (8, "Nearly every row")])
def test_a_hold_out_that_cannot_be_scored_is_a_message(yes, message):
    with pytest.raises(InputError, match=message):
        Experiment(np.arange(8) < yes, np.full(8, -1), np.arange(8) % 4, "response")
