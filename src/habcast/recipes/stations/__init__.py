"""The forecast recipe where the places are stations. The network, its fits and the search are those of the maps."""
