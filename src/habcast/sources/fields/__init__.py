"""Gridded fields from GRIB and NetCDF."""
