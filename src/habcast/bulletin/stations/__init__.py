"""The bulletin of a programme of stations."""
