"""The lattice of cells, the coastline, regridding and cubes."""
