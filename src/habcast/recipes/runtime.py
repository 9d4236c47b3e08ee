"""TensorFlow, set up for many small fits: one quiet thread per process, as a process per core beats threads."""

import gc
import os

from habcast.garbage import collect_seldom

collect_seldom()
os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # workers share a GPU

# While it loads, TensorFlow writes notices straight to the terminal, whatever its log level.
with open(os.devnull, "w") as nowhere:  # noqa: PTH123
    terminal = os.dup(2)
    os.dup2(nowhere.fileno(), 2)
    try:
        import keras
        import tensorflow as tf
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)

gc.freeze()  # no later collection, in a forked worker or at exit, need look at all that was loaded
tf.get_logger().setLevel("ERROR")  # it takes each new network for a retracing of the last

__all__ = ["keras", "tf"]
