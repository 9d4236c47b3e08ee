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
  levels: [10000, 100000, 1000000]  # in cells/L, for sites and areas
  site_radius_km: 5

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

fetch:  # No address here has been tried against the live server. See docs/fetch.md.
  feeds:
    fwc:  # FWC's counts, as NOAA's HABSOS republishes them
      file: fwc_fetched_{period}.csv
      reply: arcgis
      rename: {CELLCOUNT: CELLCOUNT (cells/L)}
      dates_only: true
      settle_days: 90
      archives:
        - url: https://gis.ncdc.noaa.gov/arcgis/rest/services/ms/HABSOS_CellCounts/MapServer/0/query?where=GENUS = 'Karenia' AND SPECIES = 'brevis' AND SAMPLE_DATE >= DATE '{start}' AND SAMPLE_DATE <= DATE '{end}' AND LATITUDE >= {south} AND LATITUDE <= {north} AND LONGITUDE >= {west} AND LONGITUDE <= {east}&outFields=SAMPLE_DATE,SAMPLE_DEPTH,LATITUDE,LONGITUDE,CELLCOUNT,CELLCOUNT_UNIT&orderByFields=OBJECTID&returnGeometry=false&f=json
          timeout_seconds: 300
    oisst:
      file: oisst_fetched_{period}.csv
      dates_only: true
      archives:  # the preliminary analysis, then the final one
        - url: https://coastwatch.pfeg.noaa.gov/erddap/griddap/ncdcOisst21NrtAgg_LonPM180.csv?sst[({start}T12:00:00Z):(last)][(0.0)][({south}):2:({north})][({west}):2:({east})]
          last_days: 45
        - url: https://coastwatch.pfeg.noaa.gov/erddap/griddap/ncdcOisst21Agg_LonPM180.csv?sst[({start}T12:00:00Z):({end}T12:00:00Z)][(0.0)][({south}):2:({north})][({west}):2:({east})]
          start: "1981-09-02T00:00Z"
    airport:
      file: ghcnd_fetched_{period}.csv
      every: year
      settle_days: 30
      archives:
        - url: https://www.ncei.noaa.gov/access/services/data/v1?dataset=daily-summaries&stations=USW00012835&dataTypes=AWND,PRCP,WDF2&startDate={start}&endDate={end}&units=standard&format=csv
    river:
      file: usgs_fetched_{period}.csv
      every: year
      rename: {time: Date, value: Discharge}
      archives:
        - url: https://api.waterdata.usgs.gov/ogcapi/v1/collections/daily/items?monitoring_location_id=USGS-02292900&parameter_code=00060&statistic_id=00003&datetime={start}/{end}&properties=time,value&skipGeometry=true&limit=50000&f=csv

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
  local: {layers: [1, 2, 3], epochs: [2, 4, 8]}  # the grid for each domain's own network

bulletin:  # water is sampled about once a week
  max_report_age_days: 7
  recent_days: 10
  site_reach_km: 5
  bands:
    - {name: low, at_least: 0}
    - {name: moderate, at_least: 0.05}
    - {name: elevated, at_least: 0.2}
    - {name: high, at_least: 0.5}
  bloom: red tide  # what readers call it
  site: beach
  sites: beaches
  unit: cells/L
  languages: [en]
