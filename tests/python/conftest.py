"""Most tests run once for each array library and device, through the `side` fixture."""

import pytest
from sides import GPU_SIDES, HOST_SIDES, require_gpu


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        require_gpu()


def _parameters(keep):
    return [
        pytest.param(side, id=side.name, marks=[pytest.mark.gpu] if side in GPU_SIDES else [])
        for side in HOST_SIDES + GPU_SIDES
        if keep(side)
    ]


@pytest.fixture(params=_parameters(lambda side: True))
def side(request):
    return request.param()


@pytest.fixture(params=_parameters(lambda side: side.is_mutable))
def mutable(request):
    return request.param()


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param
