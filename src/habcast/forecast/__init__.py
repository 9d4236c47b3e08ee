"""The daily run: forecasts, sites, the bulletin and verification."""
