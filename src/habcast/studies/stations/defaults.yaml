# A study of stations. docs/settings.md explains every setting.
format: 3

study:
  name: stations
  title: ""
  timezone: UTC
  months: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
  years: []  # seasons to use; empty means every season that has samples
  simulated: false
  credit: ""  # who made the data, for the foot of each page

grid: {}  # stations outside it are not forecast. Its cells only draw the coast.

domains: {}  # a study of stations has none

labels: {}

variables: {}  # inputs of your own, each with a unit and a range

inputs: []

sources: {}

quality:
  max_bad_share: 0.05
  max_missing_share: 1  # a station is forecast without an input on the days that lack it

recipe: forecast
seed: 0

forecast:
  inputs: []  # the search keeps each only if it helps
  windows: [[1, 7], [8, 14]]  # first and last leads, up to 14 days. The first window ranks the stations.
  test_from: null  # the first held-out season; null holds out every season in turn
  folds: 4
  trials: 8
  members: 3
  layers: [1, 2]  # the search starts from the first value of each list
  filters: [24]
  epochs: [7]
  weight_decay: [0.002, 0.0007, 0.005]

bulletin:
  site_reach_km: 5  # not used for stations
  bands:
    - {name: low, at_least: 0}
    - {name: moderate, at_least: 0.05}
    - {name: elevated, at_least: 0.2}
    - {name: high, at_least: 0.5}
  site: station  # what readers call one
  sites: stations
  publisher: ""
  languages: [en]

compute:
  processes: 0  # one per core
  scheduler: ""
  tracking_uri: ""
  optuna_storage: ""
