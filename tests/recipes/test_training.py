import numpy as np
import pytest


@pytest.mark.xdist_group("tensorflow")
def test_our_loop_and_model_fit_reach_the_same_weights():
    from habcast.recipes.paper.fits import paper_trainer
    from habcast.recipes.paper.network import paper_network
    from habcast.recipes.runtime import keras
    from habcast.recipes.training import Batch, glorot

    random = np.random.default_rng(0)
    x, y = random.normal(size=(70, 6, 7, 4)).astype("f4"), (random.random((70, 6, 7, 1)) < 0.2).astype("f4")
    batch, stock = Batch((x,), y, np.ones_like(y)), paper_network(x.shape[1:], 2)
    start, orders = glorot(stock, random), np.stack([random.permutation(70) for _ in range(4)])
    stock.set_weights(start)
    stock.compile(keras.optimizers.Adam(0.001), "mse")
    histories = [stock.fit(x[o], y[o], batch_size=32, shuffle=False, validation_data=(x, y), verbose=0) for o in orders]

    trainer = paper_trainer(x.shape[1:], 2)
    for checkpoints in ([4], [1, 3, 4]):  # neither pausing nor an earlier fit may change anything
        *_, curve = trainer.fit(
            batch, batch, start=start, orders=orders, rates=np.full(4, 0.001), checkpoints=checkpoints
        )
        for ours, theirs, first in zip(trainer.model.get_weights(), stock.get_weights(), start, strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-5)
            assert np.abs(ours - first).max() > 1e-3
        np.testing.assert_allclose(curve, [h.history["loss"] + h.history["val_loss"] for h in histories], rtol=1e-4)
