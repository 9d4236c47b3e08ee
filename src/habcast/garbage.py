"""How our own processes use memory and threads."""

import gc

# These are environment variables. Our arrays are small, so a process or a thread for each core beats threads in BLAS.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# Linux would hand each large array back to the system, and then spend a sixth of a fit on fetching new pages.
REUSE_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**29)}


def collect_seldom() -> None:
    """Imports make millions of lasting objects, which the collector would keep rescanning."""
    gc.set_threshold(200_000)
