study:
  name: scotland-cells
  title: Scottish shellfish waters
  timezone: Europe/London
  credit: Cell counts from Food Standards Scotland and Cefas.
grid: {south: 54, north: 61.5, west: -8.5, east: 0, cell_lat: 0.05, cell_lon: 0.1}
labels: {kind: stations, species: Dinophysis, threshold: 100, levels: [100, 500]}
sources:
  cells:
    kind: sightings
    files: phytoplankton*
    positions: phytoplankton_sites.csv
    crs: EPSG:27700
    columns: {count: Disp}
    units: {count: cells/L}
forecast:
  test_from: 2020
