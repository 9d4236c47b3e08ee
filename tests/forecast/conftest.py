import shutil
from contextlib import chdir

import pytest

from tests.forecast.mornings import DAY, forecast

FARMS = """name,lat,lon,status,phone
=1+2,34.4716,127.8169,active,010-0000-0001
"<script>alert(1)</script>",34.5244,127.1349,active,
돌산 가두리,34.5791,127.763,resting,
Open sea,33.0,125.0,active,
Between domains,34.40,127.44,active,
Ashore,34.61,127.29,active,
Inland,34.98,126.95,active,
No position,,,active,
"""


@pytest.fixture(scope="session")
def issued(trained, tmp_path_factory):
    """Forecasts of two days in a row for FARMS, in a copy of the trained workspace. Gives the second."""
    root = shutil.copytree(trained, tmp_path_factory.mktemp("issued") / "workspace")
    (root / "farms.csv").write_text(FARMS, encoding="utf-8")
    with chdir(root):
        forecast(root, "2023-09-14", "--sites", "farms.csv")
        return forecast(root, DAY, "--sites", "farms.csv")
