study:
  name: scotland-toxin
  title: Scottish shellfish waters
  timezone: Europe/London
  credit: Toxin results and cell counts from Food Standards Scotland and Cefas.
grid: {south: 54, north: 61.5, west: -8.5, east: 0, cell_lat: 0.05, cell_lon: 0.1}
labels: {kind: stations, quantity: DSP, unit: µg/kg, threshold: 160, levels: [80, 160]}
variables:
  dinophysis: {unit: cells/L, range: [0, 1000000000], label: Dinophysis count}
inputs: [dinophysis]
sources:
  toxins: {kind: sightings, files: toxins*, positions: toxins_sites.csv, crs: "EPSG:27700"}
  cells:
    kind: stations
    files: phytoplankton*
    positions: phytoplankton_sites.csv
    crs: EPSG:27700
    columns: {dinophysis: Disp}
forecast:
  inputs: [dinophysis]
  test_from: 2020
