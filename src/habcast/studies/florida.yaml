study:
  name: florida
  title: West Florida Shelf
  timezone: America/New_York
  months: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
  years: []  # seasons to use; empty means every season that has labels
  simulated: false
  credit: Cell counts from Florida FWC. Sea temperature and weather from NOAA. River flow from USGS.

grid:  # the region whose records are used; domains are parts of it
  south: 25.8003
  north: 28.2033
  west: -83.3003
  east: -81.5903
  cell_lat: 0.027
  cell_lon: 0.030
  domain_rows: 12
  domain_columns: 13
  sea_reach_km: 25
  station_reach_km: 300
  fill_days: 3

domains:  # south-west corners
  A: {name: Sarasota, south: 27.0423, west: -82.7903}
  B: {name: Charlotte Harbor, south: 26.5023, west: -82.4603}
  C: {name: Tampa Bay mouth, south: 27.3663, west: -82.9403}

labels:
  kind: sampled
  species: Karenia brevis
  threshold_cells_per_litre: 100000

inputs:
  - sea_water_temperature
  - eastward_wind
  - northward_wind
  - precipitation_flux
  - water_volume_transport_in_river_channel

sources:
  fwc: {kind: sightings, files: fwc_*, date_order: month-first}
  oisst: {kind: stations, files: oisst_*}
  airport:
    kind: stations
    files: ghcnd_*
    positions: [26.585, -81.861]
    columns: {wind_from_direction: WDF2}  # of the fastest two minutes; GHCN has no mean direction
    units: {wind_speed: mph, precipitation_flux: inch/day}
  river:
    kind: stations
    files: usgs_*
    positions: [26.72, -81.70]
    units: {water_volume_transport_in_river_channel: ft3/s}
    date_order: month-first

forecast:
  inputs: [eastward_wind, northward_wind, sea_water_temperature]
  ahead: []  # inputs that are also used for the valid days
  test_from: 2012  # the first held-out season; null holds out every season in turn
  folds: 3
  trials: 14
  members: 5
  layers: [1, 2]  # the search starts from the first value of each list
  filters: [24, 12, 48]
  epochs: [15, 8, 25]
  weight_decay: [0.0003, 0.0001, 0.001]
  inferred_weight: 0.5
  local: {layers: [1], epochs: [3, 10]}  # each domain's own correction

bulletin:  # water is sampled about once a week
  max_report_age_days: 7
  recent_days: 10
