stages:
  # This takes a moment on every run. It fingerprints the installed habcast, so that an upgrade reruns what it changed.
  code:
    cmd: habcast stage code
    always_changed: true
    outs:
      - build/code: {persist: true}  # the stage reads whether the last run was an experiment

  ingest:
    cmd: habcast stage ingest
    deps: [data, build/code/read]
    params: [format, study, grid, labels, variables, inputs, sources]
    outs: [build/ingested]

  validate:
    cmd: habcast stage validate
    deps: [build/ingested, expectations, build/code/check]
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
      deps: [build/daily, build/code/check]
      params: [study, grid, labels, variables, inputs, recipe, paper.inferred, "domains.${key}.south", "domains.${key}.west"]
      outs: ["build/cubes/${key}.nc"]

  split:
    cmd: habcast stage split
    deps: [build/cubes, build/code/train]
    params: [recipe, seed]
    outs: [build/split.json]

  region:
    cmd: habcast stage region
    deps: [build/daily, build/code/check]
    params: [study, grid, labels, variables, recipe, forecast]
    outs: [build/region, build/cubes/coast.nc]

  pool:
    cmd: habcast stage pool
    deps: [build/region, build/daily, build/code/train]
    params: [study, grid, labels, recipe, seed, forecast]
    outs: [build/pool]

  search:
    foreach: ${domains}
    do:
      cmd: habcast stage search ${key}
      deps: ["build/cubes/${key}.nc", build/split.json, build/pool, build/daily, expectations, build/code/train]
      params: [study, variables, inputs, recipe, seed, paper, forecast, "domains.${key}"]
      outs: ["build/models/${key}"]

  # data/ holds the lists of sites and areas.
  coast:
    cmd: habcast stage coast
    deps: [build/pool, build/region, build/daily, data, expectations, build/code/train]
    params: [study, labels, variables, inputs, recipe, seed, forecast, bulletin.site_reach_km]
    outs: [build/models/coast]

  evaluate:
    cmd: habcast stage evaluate
    deps: [build/models, build/cubes, build/pool, build/daily, build/code/report]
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

  # git keeps registry.json, and DVC the files of its versions.
  # The store is an output, so that losing it makes this stage out of date. DVC never deletes or restores it.
  register:
    cmd: habcast stage register
    deps: [build/models, build/pool, reports/domains.json, reports/figures, build/code/register]
    params: [compute.tracking_uri]
    outs:
      - registry.json: {cache: false, persist: true}
      - build/versions: {persist: true}
      - mlflow.db: {cache: false, persist: true}
      - mlartifacts: {cache: false, persist: true}

# The template is .dvc/plots/habcast.json. It takes each panel's title and axes from the table.
plots:
  - reports/plots/skill.csv: {template: habcast, title: Scores, x: x, y: y}
  - reports/plots/events.csv: {template: habcast, title: The record of events, x: x, y: y}
