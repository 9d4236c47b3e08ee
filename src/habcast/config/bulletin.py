"""The `bulletin` block: the daily run and its page."""

from habcast.config.base import Block


class Bulletin(Block):
    pass
