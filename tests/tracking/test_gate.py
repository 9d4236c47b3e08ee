import numpy as np

from habcast.scoring.hindcasts import MODEL, with_doubt
from habcast.tracking.gate import verdict
from tests.scoring.made import hindcast


def test_the_gate_compares_shared_days_only():
    bloom = np.random.default_rng(0).random((20, 3, 3)) < 0.3
    good, poor = (bloom * 0.6 + 0.1)[None], (~bloom * 0.2 + 0.1)[None]
    champion = hindcast(bloom[:10], good[:, :10])
    assert verdict(champion, champion)[0] and verdict(champion, hindcast(bloom, poor))[0]
    assert verdict(hindcast(bloom, np.concatenate([good[:, :10], poor[:, 10:]], axis=1)), champion)[0]
    passed, reason = verdict(hindcast(bloom, poor), champion)
    assert not passed and reason.startswith("Worse than the champion on 10 shared days")
    assert not verdict(hindcast(bloom, good, "2020-07-01"), champion)[0]


def test_warnings_given_in_doubt_earn_no_credit():
    bloom = np.random.default_rng(0).random((20, 3, 3)) < 0.3
    hits_only = hindcast(bloom, np.where(bloom, 0.9, np.nan)[None])
    champion = hindcast(bloom, (bloom * 0.6 + 0.1)[None])
    assert verdict(hits_only, champion)[0]
    assert not verdict(with_doubt(hits_only, {MODEL: np.ones((1, *bloom.shape), bool)}), champion)[0]
