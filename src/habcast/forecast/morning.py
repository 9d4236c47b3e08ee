"""What is known on an issue day."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from habcast.config.params import Params
from habcast.errors import HabcastError
from habcast.model.features import LEADS
from habcast.model.history import WINDOW
from habcast.quality.recent import latest_day, recent_daily
from habcast.registry.bundle import Bundle
from habcast.registry.request import request_inputs
from habcast.sources.forms import Daily
from habcast.workspace import Workspace


@dataclass(frozen=True)
class Morning:
    params: Params
    day: pd.Timestamp
    daily: Daily
    left_out: dict[str, str]  # why, for each source that could not be used

    @classmethod
    def gather(cls, workspace: Workspace, date: datetime | None) -> "Morning":
        """Without a date it is today, or the last day of a simulated study's data."""
        study = workspace.params.study
        chosen = date or (latest_day(workspace) if study.simulated else None) or pd.Timestamp.now(study.timezone)
        day = pd.Timestamp(chosen).tz_localize(None).normalize()
        first, last = day - pd.Timedelta(days=WINDOW - 1), day + pd.Timedelta(days=LEADS[-1])
        return cls(workspace.params, day, *recent_daily(workspace, first, day, last))

    def inputs(self, bundle: Bundle) -> dict[str, Any]:
        """The model's request. A feed that is down must not pass for a coast without blooms."""
        if bundle.about.recipe == "forecast":
            for name, reason in self.left_out.items():
                if self.params.sources[name].kind in ("sightings", "places"):
                    raise HabcastError(f"The bloom records of {name} cannot be used. {reason}")
            through = self.daily.reported_through
            if through is None or (self.day - through).days > self.params.bulletin.max_report_age_days:
                state = f"end on {through:%Y-%m-%d}" if through else "do not reach back this far"
                raise HabcastError(f"The bloom records {state}. Add newer files to data/, or run `habcast fetch`.")
        return request_inputs(self.params, self.daily, bundle, self.day)
