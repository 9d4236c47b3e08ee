stages:
  ingest:
    cmd: habcast stage ingest
    deps: [data]
    params: [format, study, grid, labels, variables, inputs, sources]
    outs: [build/ingested]

  validate:
    cmd: habcast stage validate
    deps: [build/ingested, expectations]
    params: [study, grid, labels, variables, inputs, sources, quality]
    outs:
      - build/daily
      - reports/validation/set_aside.csv
      - reports/validation/data_docs
    metrics: [reports/validation/summary.json]

  grid:
    foreach: ${domains}
    do:
      cmd: habcast stage grid ${key}
      deps: [build/daily]
      params: [study, grid, labels, variables, inputs, recipe, paper.inferred, "domains.${key}.south", "domains.${key}.west"]
      outs: ["build/cubes/${key}.nc"]

  split:
    cmd: habcast stage split
    deps: [build/cubes]
    params: [recipe, seed]
    outs: [build/split.json]

  region:
    cmd: habcast stage region
    deps: [build/daily]
    params: [study, grid, labels, variables, recipe, forecast]
    outs: [build/region, build/cubes/coast.nc]

  pool:
    cmd: habcast stage pool
    deps: [build/region, build/daily]
    params: [study, grid, labels, recipe, seed, forecast]
    outs: [build/pool]

  search:
    foreach: ${domains}
    do:
      cmd: habcast stage search ${key}
      deps: ["build/cubes/${key}.nc", build/split.json, build/pool, build/daily, expectations]
      params: [study, variables, inputs, recipe, seed, paper, forecast, "domains.${key}"]
      outs: ["build/models/${key}"]

  # data/ holds the lists of sites and areas.
  coast:
    cmd: habcast stage coast
    deps: [build/pool, build/region, build/daily, data, expectations]
    params: [study, labels, variables, inputs, recipe, seed, forecast, bulletin.site_reach_km]
    outs: [build/models/coast]

  evaluate:
    cmd: habcast stage evaluate
    deps: [build/models, build/cubes, build/pool, build/daily]
    params: [study, domains, bulletin.bands]
    outs:
      - reports/report.html
      - reports/figures
      - reports/hindcasts.parquet
      - reports/place_hindcasts.parquet
      - reports/text_only
      - reports/scores.json
      - reports/place_scores.json
      - reports/domains.json
      - reports/places.json
      - reports/plots
    metrics: [reports/metrics.json]

  # The store is an output, so that losing it makes this stage out of date. DVC never deletes or restores it.
  register:
    cmd: habcast stage register
    deps: [build/models, build/pool, reports/domains.json]
    params: [compute.tracking_uri]
    outs:
      - mlflow.db: {cache: false, persist: true}
      - mlartifacts: {cache: false, persist: true}

# The template is .dvc/plots/habcast.json. It takes each panel's title and axes from the table.
plots:
  - reports/plots/skill.csv: {template: habcast, title: Scores, x: x, y: y}
  - reports/plots/events.csv: {template: habcast, title: The record of events, x: x, y: y}
