import numpy as np
import pandas as pd

from habcast.tracking.gate import GateCases, verdict

DAYS = pd.date_range("2022-08-01", periods=40)
LAST_SEEN = DAYS[19]
BLOOM = np.random.default_rng(0).random((len(DAYS), 9)) < 0.3
GOOD, POOR = BLOOM * 0.6 + 0.1, ~BLOOM * 0.2 + 0.1


def table(chances, days=slice(None), bloom=BLOOM):
    day, place = (axis[days].ravel() for axis in np.indices(bloom.shape))
    known = {"probability": chances[days].ravel(), "outcome": bloom[days].ravel() * 1.0}
    return pd.DataFrame({"place": place, "level": 0.0, "lead": 1, "day": DAYS[day], **known})


def cases(served=GOOD, held_out=GOOD, bloom=BLOOM, **others):
    tables = {"cells": table(served, bloom=bloom)} | {kind: table(chances) for kind, chances in others.items()}
    return GateCases(tables, {"cells": table(held_out, slice(20))})


def test_equal_hindcasts_do_not_hide_a_worse_served_model():
    assert verdict(cases(), cases(), LAST_SEEN).passed
    passed, reason = verdict(cases(np.concatenate([POOR[:20], GOOD[20:]])), cases(), LAST_SEEN)
    assert not passed and "served cells on earlier days (20 days)" in reason and "new days" not in reason
    assert "held-out cells" in verdict(cases(held_out=POOR), cases(), LAST_SEEN).reason
    passed, reason = verdict(cases(sites=POOR), cases(sites=GOOD), LAST_SEEN)
    assert not passed and "sites" in reason and "cells" not in reason


def test_a_model_that_has_learnt_scrambled_days_is_held_back():
    scrambled = np.concatenate([BLOOM[:20], BLOOM[:19:-1]])
    learnt = cases(scrambled * 0.6 + 0.1, bloom=scrambled)
    passed, reason = verdict(learnt, cases(bloom=scrambled), LAST_SEEN)
    assert not passed and "Check the dates" in reason


def test_a_small_loss_is_allowed_only_where_there_are_new_records():
    slightly_worse = cases(held_out=GOOD - BLOOM * 0.01)
    assert verdict(slightly_worse, cases(), LAST_SEEN).passed
    assert not verdict(slightly_worse, cases(), DAYS[-1]).passed


def test_an_outdated_champion_counts_only_for_what_it_shares():
    apart = GateCases({"stations": table(GOOD)}, {})
    assert not verdict(cases(), apart, LAST_SEEN).passed
    assert verdict(cases(), apart, LAST_SEEN, "recipe").passed
    assert not verdict(cases(POOR), cases(), LAST_SEEN, "labels.levels").passed
