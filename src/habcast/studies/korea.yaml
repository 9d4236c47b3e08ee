study:
  name: korea
  title: South Sea of Korea
  timezone: Asia/Seoul
  months: [7, 8, 9, 10]
  years: []  # seasons to use; empty means every season that has labels
  simulated: false
  credit: Bloom records from NIFS. Buoys and land stations from KMA.

grid:  # the region whose records are used; domains are parts of it
  south: 34.0193
  north: 35.2613
  west: 126.4203
  east: 129.3243
  cell_lat: 0.027
  cell_lon: 0.033
  domain_rows: 12
  domain_columns: 13
  sea_reach_km: 25
  station_reach_km: 150
  fill_days: 3

domains:  # south-west corners
  A: {name: Goheung, south: 34.3433, west: 126.9483}
  B: {name: Yeosu, south: 34.4243, west: 127.5093}
  C: {name: Namhae to Tongyeong, south: 34.6133, west: 128.0043}

labels:
  kind: presence-only
  species: Cochlodinium
  levels: [0, 100000, 1000000]  # in cells/L, for sites and areas; 0 is any report
  site_radius_km: 5
  inferred_years: [2010, 2011, 2012, 2013, 2014, 2015, 2016, 2017]  # seasons known from place names only

inputs:
  - sea_water_temperature
  - air_temperature
  - relative_humidity
  - eastward_wind
  - northward_wind
  - sea_surface_wave_significant_height
  - surface_downwelling_shortwave_flux_in_air
  - precipitation_flux

sources:
  nifs: {kind: sightings, files: sightings/*}
  bulletins:
    kind: places
    files: [bulletins_*, nifs_api/*.json]
    optional: true
    units: {count: cells/mL}
  buoys:
    kind: stations
    files: buoys/*
    positions: buoy_stations.csv  # with the days on which buoys moved
    missing: {sea_water_temperature: [0, 0.1]}  # from dead sensors; the physical range would let them through
  asos:
    kind: stations
    files: asos*
    positions: {159: [35.1047, 129.0320], 162: [34.8454, 128.4356], 192: [35.1638, 128.0400]}
    units:
      air_temperature: degC
      relative_humidity: percent
      surface_downwelling_shortwave_flux_in_air: MJ/m2/day
      precipitation_flux: mm/day
    blank_is_zero: [precipitation_flux]

fetch:  # The address has not been tried against the live server. See docs/fetch.md.
  nifs:  # the key is read from the environment variable NIFS_API_KEY
    url: https://www.nifs.go.kr/api/OpenAPI_json?id=redtideList&key={key}&sdate={start}&edate={end}

forecast:
  inputs: [eastward_wind, northward_wind, sea_water_temperature]
  ahead: []  # inputs that are also used for the valid days
  test_from: null  # the first held-out season; null holds out every season in turn
  folds: 4
  trials: 12
  members: 5
  layers: [1, 2]  # the search starts from the first value of each list
  filters: [24, 12, 48]
  epochs: [10, 15, 5]
  weight_decay: [0.0003, 0.0001, 0.001]
  inferred_weight: 0.5
  local: {layers: [1, 2, 3], epochs: [2, 4, 8]}  # the grid for each domain's own network
