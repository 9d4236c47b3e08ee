format: 3

study:
  name: demo
  title: South Sea of Korea, simulated
  timezone: Asia/Seoul
  months: [8, 9]  # a season may cross New Year, and then goes by the year in which it starts
  years: []  # seasons to use; empty means every season that has labels
  simulated: true
  credit: Simulated by habcast.

grid:  # the region whose records are used; domains are parts of it
  south: 34.2893
  north: 34.9913
  west: 126.8823
  east: 128.4993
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
  levels: [0, 300000, 1000000]  # in cells/L, for sites and areas; 0 is any report
  site_radius_km: 5

variables: {}  # inputs of your own, each with a unit and a range

inputs:
  - air_temperature
  - relative_humidity
  - eastward_wind
  - northward_wind
  - precipitation_flux
  - surface_upward_latent_heat_flux
  - surface_upward_sensible_heat_flux
  - surface_downward_eastward_stress
  - surface_downward_northward_stress
  - surface_downwelling_shortwave_flux_in_air
  - surface_downwelling_longwave_flux_in_air
  - surface_upwelling_shortwave_flux_in_air
  - surface_upwelling_longwave_flux_in_air
  - sea_surface_height_above_geoid
  - eastward_sea_water_velocity
  - northward_sea_water_velocity
  - sea_water_temperature
  - sea_water_salinity

sources:
  reports: {kind: sightings, files: sightings/*}
  gfs: {kind: fields, files: gfs/**/*}
  hycom: {kind: fields, files: hycom/**/*}

quality:
  max_bad_share: 0.05
  max_missing_share: 0.3

recipe: forecast
seed: 0

paper:
  layers: [1, 2, 3]
  epochs: [50, 100, 150, 200, 250, 300]
  inferred: false  # also use labels.inferred_years

forecast:
  inputs: [sea_water_temperature, surface_downwelling_shortwave_flux_in_air, eastward_sea_water_velocity, northward_sea_water_velocity]
  ahead: []  # inputs that are also used for the valid days
  test_from: 2022  # the first held-out season; null holds out every season in turn
  folds: 2
  trials: 6
  members: 3
  layers: [1, 2]  # the search starts from the first value of each list
  filters: [24, 48]
  epochs: [8, 4, 16]
  weight_decay: [0.0003, 0.0001, 0.001]
  inferred_weight: 0.5
  local: {layers: [1, 2, 3], epochs: [2, 4, 8]}  # the grid for each domain's own network

bulletin:
  max_report_age_days: 2  # older bloom records cannot support "low"
  recent_days: 7
  site_reach_km: 5
  bands:
    - {name: low, at_least: 0}
    - {name: moderate, at_least: 0.05}
    - {name: elevated, at_least: 0.2}
    - {name: high, at_least: 0.5}
  bloom: red tide  # what readers call it
  site: farm
  sites: farms
  unit: cells/mL  # in which the page gives densities
  publisher: ""
  languages: [en, ko]  # the page opens in the browser's language, or else in the first
  translations:  # of the study's own words and names
    - {text: South Sea of Korea, ko: 남해}
    - {text: "South Sea of Korea, simulated", ko: 남해(모의 자료)}
    - {text: Simulated by habcast., ko: habcast가 만든 모의 자료.}
    - text: Bloom records from NIFS. Buoys and land stations from KMA.
      ko: "적조 속보: 국립수산과학원. 부이·지상 관측: 기상청."
    - text: Bloom records from NIFS. Weather from NOAA GFS. Ocean fields from HYCOM and ESPC.
      ko: "적조 속보: 국립수산과학원. 기상: NOAA GFS. 해양: HYCOM, ESPC."
    - {text: Goheung, ko: 고흥}
    - {text: Yeosu, ko: 여수}
    - {text: Namhae to Tongyeong, ko: 남해~통영}

compute:
  processes: 0  # one per core
  scheduler: ""
  tracking_uri: ""
  optuna_storage: ""
