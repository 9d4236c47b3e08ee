"""The training loop that both recipes share. Whole epochs run inside one compiled function."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from habcast.recipes.runtime import keras, tf

Loss = Callable[[Any, Any], Any]
BETAS, EPSILON = (0.9, 0.999), 1e-7  # Keras's defaults for Adam


class Batch(NamedTuple):
    inputs: tuple[np.ndarray, ...]
    target: np.ndarray
    weight: np.ndarray  # the target's shape; 0 where the truth is unknown


def squared_error(target: Any, output: Any) -> Any:
    return tf.square(output - target)


def cross_entropy(target: Any, logit: Any) -> Any:
    return tf.nn.sigmoid_cross_entropy_with_logits(target, logit)


class Trainer:
    """Trains one network many times over, paying for tracing once."""

    def __init__(self, model: keras.Model, loss: Loss, *, batch_size: int) -> None:
        self.model, self.loss, self.batch_size = model, loss, batch_size
        self.variables = [variable.value for variable in model.trainable_variables]
        self.moments = [[tf.Variable(tf.zeros_like(variable)) for _ in BETAS] for variable in self.variables]
        self.steps, self.decay = tf.Variable(0.0), tf.Variable(0.0)
        inputs = tuple(tf.TensorSpec(tensor.shape) for tensor in model.inputs)
        batch = Batch(inputs, tf.TensorSpec(model.output_shape), tf.TensorSpec(model.output_shape))
        signature = [batch, batch, tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None])]
        self._run = tf.function(self._epochs, input_signature=signature, autograph=False)
        self._predict = tf.function(self._forward, input_signature=[inputs], autograph=False)

    def fit(
        self,
        train: Batch,
        valid: Batch,
        *,
        start: Sequence[np.ndarray],
        orders: np.ndarray,
        rates: np.ndarray,
        checkpoints: Sequence[int],
        weight_decay: float = 0,
    ) -> Iterator[np.ndarray]:
        """Pause at each checkpoint epoch, yielding the training and validation loss of every epoch so far.

        `orders[e]` lists the rows of epoch `e`, and `rates[e]` is its learning rate.
        """
        self.model.set_weights(start)
        for variable in (self.steps, *tf.nest.flatten(self.moments)):
            variable.assign(np.zeros(variable.shape, "f4"))
        self.decay.assign(weight_decay)
        train, valid = tf.nest.map_structure(lambda array: tf.constant(array, tf.float32), (train, valid))
        curve = np.empty((0, 2))
        for stop in sorted(checkpoints):
            epochs = slice(len(curve), stop)
            losses = self._run(train, valid, orders[epochs].astype("i4"), rates[epochs].astype("f4"))
            curve = np.concatenate([curve, losses.numpy()])
            yield curve

    def predict(self, inputs: Sequence[np.ndarray]) -> np.ndarray:
        if not len(inputs[0]):
            return np.empty([0, *(size or 1 for size in self.model.output_shape[1:])], "f4")
        pieces = range(0, len(inputs[0]), 8192)
        return np.concatenate([self._predict(tuple(x[i : i + 8192].astype("f4") for x in inputs)) for i in pieces])

    def _forward(self, inputs: tuple[Any, ...]) -> Any:
        return self.model(list(inputs) if len(inputs) > 1 else inputs[0])

    def _mean_loss(self, batch: Batch) -> Any:
        return tf.reduce_mean(batch.weight * self.loss(batch.target, self._forward(batch.inputs)))

    def _adam(self, gradients: Sequence[Any], rate: Any) -> None:
        """The update of `keras.optimizers.Adam`, by TensorFlow's own kernel, which is one operation for each weight."""
        steps, (beta1, beta2) = self.steps.assign_add(1), BETAS
        settings = {"lr": rate, "beta1": beta1, "beta2": beta2, "epsilon": EPSILON}
        settings |= {"beta1_power": beta1**steps, "beta2_power": beta2**steps}
        for variable, gradient, (mean, square) in zip(self.variables, gradients, self.moments, strict=True):
            decayed = gradient + self.decay * variable if variable.shape.rank > 1 else gradient
            tf.raw_ops.ResourceApplyAdam(var=variable.handle, m=mean.handle, v=square.handle, grad=decayed, **settings)

    def _epochs(self, train: Batch, valid: Batch, orders: Any, rates: Any) -> Any:
        rows = tf.shape(orders)[1]

        def epoch(number: Any) -> Any:
            order, rate = orders[number], rates[number]

            def step(first: Any, total: Any) -> tuple[Any, Any]:
                chosen = order[first : first + self.batch_size]
                with tf.GradientTape() as tape:
                    loss = self._mean_loss(tf.nest.map_structure(lambda x: tf.gather(x, chosen), train))
                self._adam(tape.gradient(loss, self.variables), rate)
                return first + self.batch_size, total + loss * tf.cast(tf.size(chosen), tf.float32)

            _, total = tf.while_loop(lambda first, _: first < rows, step, (0, 0.0), parallel_iterations=1)
            return tf.stack([total / tf.cast(rows, tf.float32), self._mean_loss(valid)])

        return tf.map_fn(epoch, tf.range(tf.shape(orders)[0]), fn_output_signature=tf.float32, parallel_iterations=1)


def cosine_rates(first: float, epochs: int) -> np.ndarray:
    return first * (1 + np.cos(np.pi * np.arange(epochs) / epochs)) / 2


def base_logits(batch: Batch) -> np.ndarray:
    """For each output, the log odds of a bloom."""
    blooms, cases = ((batch.weight * part).sum(axis=(0, 1, 2)) for part in (batch.target, 1))
    return np.log((blooms + 0.5) / (cases - blooms + 0.5))


def glorot(model: keras.Model, random: np.random.Generator) -> list[np.ndarray]:
    """Glorot uniform kernels and zero biases, from a generator of our own so that no global seed is involved."""

    def draw(shape: Sequence[int]) -> np.ndarray:
        if len(shape) == 1:
            return np.zeros(shape, "f4")
        limit = np.sqrt(6 / (shape[0] * shape[1] * (shape[2] + shape[3])))
        return random.uniform(-limit, limit, shape).astype("f4")

    return [draw(weight.shape) for weight in model.weights]
