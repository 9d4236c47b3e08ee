study:
  name: scotland-cells
  title: Scottish shellfish waters
  timezone: Europe/London
  credit: Cell counts and toxin results from Food Standards Scotland and Cefas.
grid: {south: 54, north: 61.5, west: -8.5, east: 0, cell_lat: 0.05, cell_lon: 0.1}
labels: {kind: stations, species: Dinophysis, threshold: 100, levels: [100, 500]}
variables:
  dsp: {unit: µg/kg, range: [0, 100000], label: DSP toxin result}
inputs: [dsp]
sources:
  cells:
    kind: sightings
    files: phytoplankton*
    positions: phytoplankton_sites.csv
    crs: EPSG:27700
    columns: {count: Disp}
    units: {count: cells/L}
  toxins: {kind: stations, files: toxins*, positions: toxins_sites.csv, crs: "EPSG:27700"}
forecast:
  inputs: [dsp]
  test_from: 2020
