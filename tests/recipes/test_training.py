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


@pytest.mark.xdist_group("tensorflow")
def test_the_network_that_is_trained_on_single_cells_is_the_one_that_is_served():
    from habcast.recipes.forecast.network import forecast_network

    random = np.random.default_rng(0)
    trained, served = (forecast_network(6, 4, 2, 5, one_cell=one_cell) for one_cell in (True, False))
    weights = [random.normal(0, 0.3, weight.shape) for weight in served.weights]
    trained.set_weights(weights)
    served.set_weights(weights)
    inputs = [random.normal(size=shape).astype("f4") for shape in ((9, 5, 5, 3), (9, 1, 1, 6))]
    np.testing.assert_allclose(trained(inputs), served(inputs), atol=1e-5)
