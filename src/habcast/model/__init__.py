"""Features, networks, training and search. Only `runtime`, `network`, `training` and `fitting` load TensorFlow."""
