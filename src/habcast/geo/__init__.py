"""The lattice of cells and the coastline."""
