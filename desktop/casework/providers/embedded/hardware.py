"""Find out what this computer can run: its memory, the speed of its processor, and its GPU."""

import os
import platform
import time

from msgspec import Struct

from casework.records.models import CatalogueEntry

NO_AVX2 = (
    "This computer's processor lacks AVX2, which the embedded model needs. "
    "A virtual machine may be hiding it. Use a model server instead"
)
# Matrices this small are multiplied on one core. A round is so short that the best one is free of other programs' work.
_SIDE, _MATRICES, _ROUNDS = 64, 100, 200


class Hardware(Struct, frozen=True):
    """What was measured of this computer. Memory is in bytes."""

    memory: int
    gflops: float
    gpu_memory: int = 0

    def suits(self, entry: CatalogueEntry) -> bool:
        """Tell whether a model fits in memory, and would run fast enough on the GPU or else on the processor."""
        return entry.memory_gb * 10**9 <= self.memory and (entry.size <= self.gpu_memory or entry.gflops <= self.gflops)


def measure() -> Hardware:
    """Measure this computer, in about half a second.

    Call it in a worker of its own. It loads llama.cpp, whose wheel cannot share a process with that of HarfBuzz.
    """
    import numpy as np
    import psutil

    matrices = np.ones((_MATRICES, _SIDE, _SIDE), "float32")
    products, best = matrices.copy(), float("inf")
    for _ in range(_ROUNDS):
        began = time.perf_counter()
        np.matmul(matrices, matrices, out=products)
        best = min(best, time.perf_counter() - began)
    cores = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    gflops = cores * 2 * _MATRICES * _SIDE**3 / best / 10**9
    return Hardware(psutil.virtual_memory().total, gflops, sum(gpu_memories()))


def gpu_memories() -> list[int]:
    """Return the memory of each GPU that the installed build of llama.cpp can use."""
    import xllamacpp

    kinds = xllamacpp.ggml_backend_dev_type
    gpus = (kinds.GGML_BACKEND_DEVICE_TYPE_GPU, kinds.GGML_BACKEND_DEVICE_TYPE_IGPU)
    return [device.get("memory_total", 0) for device in xllamacpp.get_device_info() if device["type"] in gpus]


def lacks_avx2() -> bool:
    """Tell whether this is an x86 processor on which llama.cpp's published builds crash. Blocking: imports NumPy."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return False
    try:
        from numpy._core._multiarray_umath import __cpu_features__  # type: ignore[import-not-found]
    except RuntimeError:
        # NumPy itself refuses a still older processor.
        return True
    return not __cpu_features__["AVX2"]
