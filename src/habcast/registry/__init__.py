"""Tracking, packaging, the promotion gate and the served model."""
