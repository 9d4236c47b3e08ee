"""The jobs for the network of areas. They run on workers."""

from functools import cache
from pathlib import Path

import numpy as np

from habcast.recipes.export import export
from habcast.recipes.forecast.area_rows import AreaFold
from habcast.recipes.forecast.fits import BATCH_SIZE, EPOCH_ROWS, with_weights
from habcast.recipes.forecast.network import area_network
from habcast.recipes.jobs import Arrays, load_arrays, pack
from habcast.recipes.runtime import keras
from habcast.recipes.training import Batch, Trainer, base_logits, cosine_rates, cross_entropy, glorot

# No search: other sizes and decays moved the validation loss of twelve Korean seasons by under 2%.
FILTERS, EPOCHS, RATE, WEIGHT_DECAY = 16, 15, 1e-2, 1e-3


@cache
def _trainer(channels: int, outputs: int) -> Trainer:
    return Trainer(area_network(channels, outputs, FILTERS, one_cell=True), cross_entropy, batch_size=BATCH_SIZE)


def fit_areas(area_rows: Path, cell_rows: Path, hidden: tuple[int, ...], seed: int) -> Arrays:
    fold, random = AreaFold.open(area_rows, cell_rows, hidden), np.random.default_rng(seed)
    target, weight = (fold.rows[name][:, None, None] for name in ("target", "weight"))
    train = Batch((fold.scaler.apply(fold.features)[:, None, None],), target, weight / weight.mean())
    trainer = _trainer(fold.features.shape[1], target.shape[-1])
    *start, kernel, _ = glorot(trainer.model, random)
    *_, curve = trainer.fit(
        train,
        Batch((train.inputs[0][:BATCH_SIZE],), target[:BATCH_SIZE], weight[:BATCH_SIZE]),
        start=[*start, 0 * kernel, base_logits(train)],
        orders=random.integers(len(target), size=(EPOCHS, min(EPOCH_ROWS, 4 * len(target)))),
        rates=cosine_rates(RATE, EPOCHS),
        checkpoints=[EPOCHS],
        weight_decay=WEIGHT_DECAY,
    )
    sizes = np.array([fold.features.shape[1], target.shape[-1]])
    return {"weights": pack(trainer.model.get_weights()), "sizes": sizes, "loss": curve[:, 0], **fold.arrays()}


def area_model(fit: Arrays) -> keras.Model:
    channels, outputs = fit["sizes"].tolist()
    network = with_weights(area_network(channels, outputs, FILTERS), fit["weights"])
    return keras.Model(network.inputs[0], keras.layers.Activation("sigmoid")(network.outputs[0]))


def finish(fit: Path, folder: Path) -> None:
    export(area_model(load_arrays(fit)), folder, "areas")
