"""Daily values on the lattice: regridding, labels and cubes."""
