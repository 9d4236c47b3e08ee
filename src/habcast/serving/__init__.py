"""What travels in a registered model. Nothing here loads TensorFlow or xarray, or reads a workspace."""
