"""The `fetch` block: where downloads come from."""

from habcast.config.base import Block


class Fetch(Block):
    pass
