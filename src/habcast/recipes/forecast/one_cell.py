"""A convolution for training on one cell at a time."""

from typing import Any

import numpy as np

from habcast.recipes.runtime import keras, tf


class OneCellConv2D(keras.layers.Conv2D):
    """The same weights and result as an unpadded `Conv2D`, as one matrix product: far faster on tiny images."""

    def call(self, inputs: Any) -> Any:
        _, rows, columns, _ = self.compute_output_shape(inputs.shape)
        size, matrix, bias = np.prod(inputs.shape[1:]), tf.reshape(self.kernel, (-1, self.filters)), self.bias
        if rows * columns > 1:
            matrix = tf.reshape(self._placements(inputs.shape[1:], rows, columns) @ matrix, (size, -1))
            bias = tf.tile(bias, [rows * columns])
        outputs = self.activation(tf.nn.bias_add(tf.reshape(inputs, (-1, size)) @ matrix, bias))
        return tf.reshape(outputs, (-1, rows, columns, self.filters))

    def _placements(self, image: tuple[int, int, int], rows: int, columns: int) -> Any:
        """For each input value and output pixel, a row that picks the kernel's weight between them, if there is one."""
        (tall, wide), depth = self.kernel_size, image[-1]
        picks = np.zeros((*image, rows, columns, tall * wide * depth), "f4")
        each = np.eye(picks.shape[-1]).reshape(tall, wide, depth, -1)
        for row, column in np.ndindex(rows, columns):
            picks[row : row + tall, column : column + wide, :, row, column] = each
        return tf.constant(picks.reshape(-1, picks.shape[-1]))
