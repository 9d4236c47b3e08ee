"""The `bulletin` block: the daily run and its page."""

from pydantic import Field

from habcast.config.base import Block


class Bulletin(Block):
    max_report_age_days: int = Field(2, ge=0, le=60)
