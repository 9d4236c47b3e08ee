"""Readers: every file becomes sightings, station readings or field readings."""
