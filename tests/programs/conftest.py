"""Each test of the program runs once for each device."""

import pytest
from program import Program
from sides import require_gpu


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def diatile(request, tmp_path):
    if request.param == "cuda":
        require_gpu()
    return Program(tmp_path, request.param)
