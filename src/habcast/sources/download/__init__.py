"""Download GFS, HYCOM and NIFS files into data/."""
