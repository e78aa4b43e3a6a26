"""Each test of the program runs once for each device."""

import pytest
from rationals import Program, devices, require_gpu


@pytest.fixture(params=devices())
def diatile(request, tmp_path):
    if request.param == "cuda":
        require_gpu(tmp_path)
    return Program(tmp_path, request.param)
