"""Checks on raw readings, and the daily values made from those that pass."""
