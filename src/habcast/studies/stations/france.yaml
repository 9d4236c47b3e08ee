study:
  name: france
  title: The French coast
  timezone: Europe/Paris
  credit: Cell counts from Ifremer's REPHY.
grid: {south: 41, north: 51.5, west: -5.5, east: 10.5, cell_lat: 0.075, cell_lon: 0.1}
labels: {kind: stations, species: Dinophysis, threshold: 100, levels: [100, 500]}
sources:
  rephy: {kind: sightings, files: rephy*}
forecast:
  test_from: 2015
