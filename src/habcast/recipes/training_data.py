"""Open the forecast recipe's training rows, whether their places are cells or stations."""

from pathlib import Path

from habcast.files import read_json
from habcast.recipes.forecast.folds import TrainingData
from habcast.recipes.stations.folds import StationData


def open_rows(folder: Path) -> TrainingData:
    return (StationData if "programme" in read_json(folder / "about.json") else TrainingData)(folder)
