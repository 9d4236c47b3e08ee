study:
  name: oregon-washington
  title: Razor clam beaches of Oregon and Washington
  timezone: America/Los_Angeles
  credit: Toxin results and cell counts from the states of Oregon and Washington.
grid: {south: 41.5, north: 48.7, west: -126.5, east: -121.5, cell_lat: 0.05, cell_lon: 0.07}
labels: {kind: stations, quantity: domoic acid, unit: ppm, threshold: 20, levels: [10, 20]}
variables:
  pseudo_nitzschia: {unit: cells/L, range: [0, 1000000000], label: Pseudo-nitzschia count}
inputs: [pseudo_nitzschia]
sources:
  clams: {kind: sightings, files: domoic_acid/*, positions: beaches.csv, date_order: month-first}
  cells:
    kind: stations
    files: pseudo_nitzschia/*
    positions: beaches.csv
    date_order: month-first
    decimal: point
    columns: {pseudo_nitzschia: [Pseudo-nitzschia TOTAL, Pseudo-nitzschia count]}
forecast:
  inputs: [pseudo_nitzschia]
  test_from: 2014
bulletin:
  site: beach
  sites: beaches
