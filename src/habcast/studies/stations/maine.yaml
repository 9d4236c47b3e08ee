study:
  name: maine
  title: The coast of Maine
  timezone: America/New_York
  months: [4, 5, 6, 7, 8]
  credit: Toxin results from the Maine Department of Marine Resources, by way of Bigelow Laboratory.
grid: {south: 42.6, north: 45.5, west: -71.3, east: -66.5, cell_lat: 0.025, cell_lon: 0.035}
labels: {kind: stations, quantity: PSP, unit: µg/100 g, threshold: 80, levels: [30, 80]}
sources:
  dmr: {kind: sightings, files: psp*}
forecast:
  windows: [[4, 10]]
