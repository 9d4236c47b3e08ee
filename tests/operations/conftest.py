"""Slow checks of faults, clusters, load, installs and the real studies. `make test-slow` runs them."""

import pandas as pd
import pytest


@pytest.fixture
def same_hindcasts(trained):
    def check(root):
        ours, expected = (pd.read_parquet(folder / "reports/hindcasts.parquet") for folder in (root, trained))
        pd.testing.assert_frame_equal(ours, expected, check_exact=True)

    return check
