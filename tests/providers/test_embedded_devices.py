import platform
import subprocess
import sys

import pytest
from numpy._core._multiarray_umath import __cpu_features__

from casework.providers.embedded import hardware
from casework.providers.embedded.model_store import ModelStore, catalogue
from casework.records.errors import ProviderError
from casework.system import workers
from tests.reports.exported import reads

# It runs in a process of its own, because llama.cpp cannot be loaded beside HarfBuzz.
WITH_DEVICES = """
import sys, xllamacpp
from casework.providers.embedded.server import has_gpu

for kinds in sys.argv[1:]:
    devices = [{"type": xllamacpp.ggml_backend_dev_type[f"GGML_BACKEND_DEVICE_TYPE_{kind}"]} for kind in kinds.split()]
    xllamacpp.get_device_info = lambda: devices
    print(has_gpu())
"""


def test_only_a_gpu_makes_the_model_count_as_fast():
    computers = ["CPU", "CPU ACCEL", "CPU GPU", "IGPU CPU"]

    answers = subprocess.check_output([sys.executable, "-c", WITH_DEVICES, *computers], text=True)

    assert answers.split() == ["False", "False", "True", "True"]


@pytest.mark.slow
@pytest.mark.parametrize("is_report_first", [False, True])
async def test_measuring_the_computer_and_printing_a_report_work_in_either_order(desk, home, is_report_first):
    workers.end_idle_workers()
    if is_report_first:
        await reads(desk, "pdf")

    suitable = await ModelStore(home, catalogue())._suitable(lambda _: None)

    assert catalogue()[-1] in suitable and "Test case" in await reads(desk, "pdf")


@pytest.mark.parametrize(
    ("memory_gb", "gflops", "gpu_gb", "expected"),
    [
        (32, 1200, 0, "qwen3.5-9b"),
        (16, 500, 0, "qwen3.5-4b"),
        (16, 160, 0, "smollm3-3b"),
        (16, 160, 11, "qwen3.5-9b"),
        (16, 160, 4, "qwen3.5-4b"),
        (8, 1200, 0, "qwen3.5-4b"),
        (4, 1200, 0, "smollm2-1.7b"),
    ],
)
def test_the_default_model_fits_the_speed_as_well_as_the_memory(memory_gb, gflops, gpu_gb, expected):
    computer = hardware.Hardware(memory_gb * 10**9, gflops, gpu_gb * 10**9)
    assert next(filter(computer.suits, catalogue())).id == expected


@pytest.mark.parametrize("wanted", [None, catalogue()[0]])
async def test_nothing_is_downloaded_for_a_processor_without_avx2(monkeypatch, home, wanted):
    monkeypatch.setattr(platform, "machine", lambda: "AMD64")
    monkeypatch.setitem(__cpu_features__, "AVX2", False)
    with pytest.raises(ProviderError, match=r"lacks AVX2.*model server"):
        await ModelStore(home, catalogue()).obtain(wanted, print, None)
