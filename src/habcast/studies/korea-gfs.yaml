study:
  name: korea-gfs
  title: South Sea of Korea
  timezone: Asia/Seoul
  months: [7, 8, 9, 10]
  years: [2018, 2019, 2020, 2021]  # the seasons that `habcast fetch` gets
  simulated: false
  credit: Bloom records from NIFS. Weather from NOAA GFS. Ocean fields from HYCOM and ESPC.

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
  nifs: {kind: sightings, files: sightings/*}
  bulletins: {kind: places, files: [bulletins_*, nifs_api/*.json], optional: true, units: {count: cells/mL}}
  gfs: {kind: fields, files: gfs/**/*}
  hycom: {kind: fields, files: hycom/**/*}

fetch:  # No address here has been tried against the live server. See docs/fetch.md.
  gfs:
    archives:  # those that cover a cycle are asked in this order
      - url: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/atmos/gfs.t{hh}z.pgrb2.0p25.f{fff}
        index: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/atmos/gfs.t{hh}z.pgrb2.0p25.f{fff}.idx
        start: "2021-03-22T12:00Z"
        requests_per_minute: 1200
      - url: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/gfs.t{hh}z.pgrb2.0p25.f{fff}
        index: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/gfs.t{hh}z.pgrb2.0p25.f{fff}.idx
        start: "2021-01-01T00:00Z"
        end: "2021-03-22T06:00Z"
        requests_per_minute: 1200
      - url: https://nomads.ncep.noaa.gov/pub/data/nccf/com/gfs/prod/gfs.{yyyy}{mm}{dd}/{hh}/atmos/gfs.t{hh}z.pgrb2.0p25.f{fff}
        index: https://nomads.ncep.noaa.gov/pub/data/nccf/com/gfs/prod/gfs.{yyyy}{mm}{dd}/{hh}/atmos/gfs.t{hh}z.pgrb2.0p25.f{fff}.idx
        last_days: 10
        requests_per_minute: 100  # NOMADS allows 120
      - url: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/products/atmos/grib2/0p25/gfs.t{hh}z.pres_a.0p25.f{fff}.grib2
        index: https://noaa-gfs-bdp-pds.s3.amazonaws.com/gfs.{yyyy}{mm}{dd}/{hh}/products/atmos/grib2/0p25/gfs.t{hh}z.pres_a.0p25.f{fff}.grib2.idx
        start: "2026-01-01T00:00Z"  # GFS v17: its start and layout are unconfirmed
        requests_per_minute: 1200
      - url: https://tds.gdex.ucar.edu/thredds/ncss/grid/files/g/d084001/{yyyy}/{yyyy}{mm}{dd}/gfs.0p25.{yyyy}{mm}{dd}{hh}.f{fff}.grib2?{variables}&north={north}&south={south}&west={west}&east={east}&temporal=all&accept=netcdf3
        start: "2015-01-15T00:00Z"
        end: "2020-12-31T18:00Z"
      - url: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/grid-004-0.5-degree/analysis/{yyyy}{mm}/{yyyy}{mm}{dd}/gfs_4_{yyyy}{mm}{dd}_{hh}00_{fff}.grb2
        index: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/grid-004-0.5-degree/analysis/{yyyy}{mm}/{yyyy}{mm}{dd}/gfs_4_{yyyy}{mm}{dd}_{hh}00_{fff}.grb2.inv
        start: "2020-05-16T00:00Z"
        degrees: 0.5
        leads: short
        requests_per_minute: 300
      - url: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/grid-004-0.5-degree/forecast/{yyyy}{mm}/{yyyy}{mm}{dd}/gfs_4_{yyyy}{mm}{dd}_{hh}00_{fff}.grb2
        index: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/grid-004-0.5-degree/forecast/{yyyy}{mm}/{yyyy}{mm}{dd}/gfs_4_{yyyy}{mm}{dd}_{hh}00_{fff}.grb2.inv
        start: "2020-05-16T00:00Z"
        degrees: 0.5
        leads: long
        requests_per_minute: 300
      - url: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/historical/analysis/{yyyy}{mm}/{yyyy}{mm}{dd}/gfsanl_4_{yyyy}{mm}{dd}_{hh}00_{fff}.grb2
        index: https://www.ncei.noaa.gov/oa/prod-model/global-forecast-system/access/historical/analysis/{yyyy}{mm}/{yyyy}{mm}{dd}/gfsanl_4_{yyyy}{mm}{dd}_{hh}00_{fff}.inv
        end: "2020-05-15T18:00Z"
        degrees: 0.5
        leads: short
        requests_per_minute: 300
  hycom:
    archives:
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_53.X/data/{yyyy}?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "1994-01-01T12:00Z"
        end: "2015-12-31T09:00Z"
        longitudes: "-180..180"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_56.3?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2014-07-01T12:00Z"
        end: "2016-09-30T09:00Z"
        longitudes: "-180..180"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_57.2?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2016-05-01T12:00Z"
        end: "2017-02-01T09:00Z"
        longitudes: "-180..180"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_92.8?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2017-02-01T12:00Z"
        end: "2017-06-01T09:00Z"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_57.7?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2017-06-01T12:00Z"
        end: "2017-10-01T09:00Z"
        longitudes: "-180..180"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_92.9?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2017-10-01T12:00Z"
        end: "2018-01-01T09:00Z"
      - url: https://ncss.hycom.org/thredds/ncss/GLBv0.08/expt_93.0?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2018-01-01T12:00Z"
        end: "2020-02-19T09:00Z"
      - url: https://ncss.hycom.org/thredds/ncss/GLBy0.08/expt_93.0?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2018-12-04T12:00Z"
        end: "2024-09-04T09:00Z"
      - url: https://ncss.hycom.org/thredds/ncss/ESPC-D-V02/{part}/{yyyy}?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
        start: "2024-08-10T12:00Z"
    forecast:
      url: https://ncss.hycom.org/thredds/ncss/FMRC_ESPC-D-V02_{group}/FMRC_ESPC-D-V02_{group}_best.ncd?{variables}&north={north}&south={south}&west={west}&east={east}&time_start={start}&time_end={end}&vertCoord=0&accept=netcdf4
      last_days: 7
  nifs:  # the key is read from the environment variable NIFS_API_KEY
    url: https://www.nifs.go.kr/api/OpenAPI_json?id=redtideList&key={key}&sdate={start}&edate={end}

forecast:
  inputs: [eastward_wind, northward_wind, sea_water_temperature, eastward_sea_water_velocity, northward_sea_water_velocity]
  ahead: [eastward_wind, northward_wind, eastward_sea_water_velocity, northward_sea_water_velocity]  # inputs that are also used for the valid days
  test_from: null  # the first held-out season; null holds out every season in turn
  folds: 4
  trials: 14
  members: 5
  layers: [1, 2]  # the search starts from the first value of each list
  filters: [24, 12, 48]
  epochs: [10, 20, 5]
  weight_decay: [0.0003, 0.0001, 0.001]
  inferred_weight: 0.5
  local: {layers: [1, 2, 3], epochs: [2, 4, 8]}  # the grid for each domain's own network
