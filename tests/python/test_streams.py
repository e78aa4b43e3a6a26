"""Order on a GPU: streams, graphs and pools. No test synchronises between a call and its data."""

import numpy as np
import pytest
from sides import CuPy, JaxOnGpu, TorchOnGpu, random, require, run_python
from waves import assert_within, exact_adjoint, exact_sum, listed

import diatile

pytestmark = pytest.mark.gpu

DELAY_CYCLES = 400_000_000


class TorchStreams(TorchOnGpu):
    def new_stream(self):
        """A scope with a stream of its own, once all earlier work has finished."""
        self.torch.cuda.synchronize()
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def delay(self):
        self.torch.cuda._sleep(DELAY_CYCLES)

    def is_busy(self):
        return not self.torch.cuda.current_stream().query()

    def capture(self, work):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            result = work()
        return graph.replay, result

    def bytes_in_use(self):
        return self.torch.cuda.memory_allocated()


class CuPyStreams(CuPy):
    def new_stream(self):
        self.cupy.cuda.Device().synchronize()
        return self.cupy.cuda.Stream(non_blocking=True)

    def delay(self):
        source = f"""extern "C" __global__ void delay() {{
            for (long long start = clock64(); clock64() - start < {DELAY_CYCLES};) {{}} }}"""
        self.cupy.RawKernel(source, "delay")((1,), (1,), ())

    def is_busy(self):
        return not self.cupy.cuda.get_current_stream().done

    def capture(self, work):
        stream = self.cupy.cuda.get_current_stream()
        stream.begin_capture()
        try:
            result = work()
        finally:
            graph = stream.end_capture()
        return graph.launch, result

    def bytes_in_use(self):
        return self.cupy.get_default_memory_pool().used_bytes()


@pytest.fixture(params=[TorchStreams, CuPyStreams], ids=["torch", "cupy"])
def gpu(request):
    return request.param()


def divided(x):
    return np.where(np.tri(*x.shape, dtype=bool), x / x.diagonal(), x)


def weighted_square(x, **options):
    return diatile.adb(x, x[0], x, **options)


# The shape and type of x, the call, and its exact result. They take each way to the workspace.
CALLS = {
    "small": ((16, 16), "float32", weighted_square, lambda x: (x * x[0]) @ x),
    "slabs": ((200_000, 24), "float64", diatile.gram, lambda x: x.T @ x),
    "split": ((2048, 2048), "float32", weighted_square, lambda x: (x * x[0]) @ x),
    "cublas": ((2048, 2048), "float64", weighted_square, lambda x: (x * x[0]) @ x),
    "converted": ((5000, 7), "int32", diatile.gram, lambda x: 1.0 * x.T @ x),
    "transpose": ((301, 517), "int16", diatile.transpose, np.transpose),
    "ratios": ((300, 200), "float32", diatile.ratios, divided),
}


def small_integers(shape, dtype, seed=0):
    return (1 + random(shape, "int8", seed) % 7).astype(dtype)


@pytest.mark.parametrize("name", CALLS)
def test_work_is_queued_on_the_current_stream(gpu, name):
    shape, dtype, call, oracle = CALLS[name]
    values = small_integers(shape, dtype)
    source, x = gpu.put(values), gpu.put(0 * values)
    with gpu.new_stream():
        for is_warm in (False, True):
            gpu.delay()
            x += source
            result = call(x)
            x -= source
            assert not is_warm or gpu.is_busy(), "the call waited for the stream"
            assert np.array_equal(gpu.get(result), oracle(values))
            del result


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("with_out", [False, True])
def test_capture_in_a_graph(gpu, name, with_out):
    shape, dtype, call, oracle = CALLS[name]
    x = gpu.put(small_integers(shape, dtype))
    with gpu.new_stream():
        warm = call(x)
        replay, result = gpu.capture(lambda: call(x, out=warm) if with_out else call(x))
        # These would take the graph's scratch memory, if the pool thought it free.
        bystanders = [gpu.put(np.ones(1 << size, "uint8")) for size in range(8, 28)]
        for seed in (1, 2):
            values = small_integers(shape, dtype, seed)
            x[...] = gpu.put(values)
            replay()
            assert np.array_equal(gpu.get(result), oracle(values))
        assert all(bool((bystander == 1).all()) for bystander in bystanders)


FOURIER_METHODS = ["direct", "separable", "nufft"]
POSITIONS, AXIS = 5 * random((300, 2)), np.linspace(-1, 1, 24)
DIRECTIONS = listed(AXIS, AXIS)


def fourier_plan(gpu, method):
    axis = gpu.put(AXIS)
    return diatile.FourierPlan(gpu.put(POSITIONS), diatile.Grid(axis, axis), method=method)


def assert_field(field, weights):
    assert_within(field.ravel(), exact_sum(POSITIONS, weights, DIRECTIONS), weights)


@pytest.mark.parametrize("method", FOURIER_METHODS)
def test_fourier_sums_and_new_plans_follow_the_current_stream(gpu, method):
    weights = random((300,), "complex128")
    source, r, c, axis = map(gpu.put, (POSITIONS, 0 * POSITIONS, weights, AXIS))
    grid = diatile.Grid(axis, axis)
    with gpu.new_stream():
        for _ in range(2):
            gpu.delay()
            r += source
            field = diatile.fourier_sum(r, c, grid, method=method)
            r -= source
            assert_field(gpu.get(field), weights)
        gpu.delay()
        r += source
        plan = diatile.FourierPlan(r, grid, method=method)
        r -= source
        assert_field(gpu.get(plan.sum(c)), weights)


@pytest.mark.parametrize("method", FOURIER_METHODS)
def test_a_plan_is_queued_on_the_current_stream(gpu, method):
    plan, weights = fourier_plan(gpu, method), random((300,), "complex128")
    source, c = gpu.put(weights), gpu.put(0 * weights)
    with gpu.new_stream():
        for is_warm in (False, True):
            gpu.delay()
            c += source
            field = plan.sum(c)
            back = plan.adjoint(field)
            c -= source
            assert not is_warm or gpu.is_busy(), "the call waited for the stream"
            values = gpu.get(field).ravel()
            assert_field(values, weights)
            assert_within(gpu.get(back), exact_adjoint(POSITIONS, values, DIRECTIONS), values)
            del field, back


def test_a_plan_finishes_on_one_stream_before_it_starts_on_another(gpu):
    plan, weights = fourier_plan(gpu, "nufft"), random((300,), "complex128")
    c = gpu.put(weights)
    first, second = gpu.new_stream(), gpu.new_stream()
    with first:
        gpu.delay()
        earlier = plan.sum(c)
    with second:
        assert_field(gpu.get(plan.sum(c)), weights)
    with first:
        assert not gpu.is_busy()
        assert_field(gpu.get(earlier), weights)


@pytest.mark.parametrize("method", FOURIER_METHODS)
def test_capture_a_plan_in_a_graph(gpu, method):
    plan, c = fourier_plan(gpu, method), gpu.put(random((300,), "complex128"))
    with gpu.new_stream():
        field = plan.sum(c)
        plan.adjoint(field)
        replay, back = gpu.capture(lambda: plan.adjoint(plan.sum(c, out=field)))
        bystanders = [gpu.put(np.ones(1 << size, "uint8")) for size in range(8, 24)]
        for seed in (1, 2):
            weights = random((300,), "complex128", seed)
            c[...] = gpu.put(weights)
            replay()
            values = gpu.get(field).ravel()
            assert_field(values, weights)
            assert_within(gpu.get(back), exact_adjoint(POSITIONS, values, DIRECTIONS), values)
        assert all(bool((bystander == 1).all()) for bystander in bystanders)


def test_what_waits_for_coordinates_is_not_captured(gpu):
    x = gpu.put(AXIS)
    with gpu.new_stream():
        with pytest.raises(ValueError, match="a graph cannot capture; use a FourierPlan"):
            gpu.capture(lambda: diatile.fourier_sum(x, x, x))
        with pytest.raises(ValueError, match="make it before the graph is captured"):
            gpu.capture(lambda: diatile.FourierPlan(x, x))


def test_lll_follows_the_stream_and_is_not_captured(gpu):
    source, basis = gpu.put([[1, 0], [1000, 3]]), gpu.put([[0, 0], [0, 0]])
    with gpu.new_stream():
        gpu.delay()
        basis += source
        assert abs(gpu.get(diatile.lll(basis))).tolist() == [[1, 0], [0, 3]]
        with pytest.raises(ValueError, match="lll: it waits for the stream"):
            gpu.capture(lambda: diatile.lll(basis))


def symmetric(seed):
    a = random((150, 150), seed=seed)
    return a + a.T


def test_an_unchecked_factor_is_queued_and_holds_memory_of_the_pool(gpu):
    source, k = gpu.put(symmetric(0)), gpu.put(np.zeros((150, 150)))
    with gpu.new_stream():
        before = gpu.bytes_in_use()
        for is_warm in (False, True):
            gpu.delay()
            k += source
            factor = diatile.ldl(k, check=False)
            k -= source
            x = factor.solve(source, check=False)
            assert not is_warm or gpu.is_busy(), "the call waited for the stream"
            assert np.allclose(gpu.get(x), np.eye(150))
            del x
            assert 2 <= (gpu.bytes_in_use() - before) / k.nbytes < 3
            del factor
        assert gpu.bytes_in_use() == before


def test_capture_a_factor_in_a_graph(gpu):
    k, b = gpu.put(symmetric(0)), gpu.put(np.ones(150))
    with gpu.new_stream():
        factor = diatile.ldl(k)
        factor.solve(b)

        def step():
            factor.refactor(k, check=False)
            return factor.solve(b, check=False)

        with pytest.raises(ValueError, match="a graph cannot capture; pass check=False"):
            gpu.capture(lambda: factor.solve(b))
        replay, x = gpu.capture(step)
        for seed in (1, 2):
            k[...] = gpu.put(symmetric(seed))
            replay()
            assert np.allclose(symmetric(seed) @ gpu.get(x), 1)
            assert np.allclose(factor.slogdet(), np.linalg.slogdet(symmetric(seed)))


def test_a_plan_on_the_cpu_refuses_gpu_arrays(gpu):
    with pytest.raises(ValueError, match="weights is on cuda:0, but the plan is on cpu"):
        diatile.FourierPlan(AXIS, AXIS).sum(gpu.put(AXIS))


def test_a_list_does_not_wait_and_is_not_captured(gpu):
    x = gpu.put(np.ones((2, 1)))
    with gpu.new_stream():
        for is_warm in (False, True):
            gpu.delay()
            g = diatile.gram(x, [1.0, 2.0])
            assert not is_warm or gpu.is_busy(), "the call waited for the stream"
            assert g.item() == 3
        with pytest.raises(ValueError, match="gram: d is on the host"):
            gpu.capture(lambda: diatile.gram(x, [1.0, 2.0]))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64", "complex128"])
def test_negative_strides_of_cupy(dtype):
    cupy = CuPy()
    values = small_integers((33, 17), dtype)
    x, out = cupy.put(values), cupy.put(0 * values.T)
    diatile.transpose(x[::-1, ::-1], out=out[::-1])
    assert np.array_equal(cupy.get(out)[::-1], values[::-1, ::-1].T)


def test_a_graph_reports_zeros(gpu):
    a, zeros = gpu.put(np.ones((2, 3, 3))), gpu.put(np.zeros(2, "int64"))
    with gpu.new_stream():
        diatile.ratios(a, first_zeros=zeros)
        replay, _ = gpu.capture(lambda: diatile.ratios(a, first_zeros=zeros))
        a[1, 2, 2] = 0
        replay()
        assert gpu.get(zeros).tolist() == [-1, 2]


def test_streams_run_side_by_side_and_no_memory_is_kept(gpu):
    values = [small_integers((400_000, 16), "float64", seed) for seed in range(12)]
    arrays = [gpu.put(x) for x in values]
    outs = [gpu.put(np.zeros((16, 16))) for _ in values]
    before = gpu.bytes_in_use()
    streams = [gpu.new_stream() for _ in values]
    for stream, x, out in 5 * list(zip(streams, arrays, outs, strict=True)):
        with stream:
            diatile.gram(x, out=out, beta=1)
    assert gpu.bytes_in_use() == before
    for stream, x, out in zip(streams, values, outs, strict=True):
        with stream:
            assert np.array_equal(gpu.get(out), 5 * x.T @ x)


def test_libraries_on_different_streams_mix():
    torch, cupy = TorchStreams(), CuPyStreams()
    x, d = torch.put(np.zeros((1000, 2))), cupy.put(np.zeros(1000))
    with torch.new_stream(), cupy.new_stream():
        torch.delay()
        x += 1
        cupy.delay()
        cupy.delay()
        d += 2
        g = diatile.gram(x, d)
        d -= 2
        assert np.all(torch.get(g) == 2000)


def test_jax_orders_work_that_is_still_running():
    side = JaxOnGpu()
    jnp = side.jax.numpy
    count = side.jax.jit(lambda x: side.jax.lax.fori_loop(0, 2000, lambda _, y: y + 1, x))
    for _ in range(3):
        x = count(jnp.zeros((1 << 20, 8)))
        g = diatile.gram(x, x[:, 0])
        del x
        count(jnp.ones((1 << 20, 8)))
        assert np.all(side.get(g / 2000**3) == 1 << 20)


def test_mixed_devices(gpu):
    x = gpu.put(np.ones((2, 2)))
    with pytest.raises(ValueError, match="gram: x is on cuda:0, but d is on cpu"):
        diatile.gram(x, np.ones(2))
    with pytest.raises(ValueError, match="gram: x is on cpu, but out is on cuda:0"):
        diatile.gram(np.ones((2, 2)), out=x, device="cuda")
    with pytest.raises(ValueError, match="gram: device is cpu, but x is on cuda:0"):
        diatile.gram(x, device="cpu")
    assert gpu.get(diatile.gram(x, device="cuda")).tolist() == [[2, 2], [2, 2]]


def test_pinned_tensors_are_host_arrays():
    torch = require("torch")
    g = diatile.gram(torch.ones(3, 1).pin_memory(), device=torch.device("cuda:0"))
    assert g.device.type == "cpu" and g.item() == 3


def test_a_gpu_array_of_an_unknown_library():
    class Wrapped:
        def __init__(self, array):
            self.array = array

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

        def __dlpack_device__(self):
            return self.array.__dlpack_device__()

    cupy = CuPyStreams()
    x, out = cupy.put(np.zeros((3, 1))), cupy.put(np.zeros((1, 1)))
    with cupy.new_stream():
        cupy.delay()
        x += 2
        diatile.gram(Wrapped(x), out=Wrapped(out))
        assert out.item() == 12
    with pytest.raises(TypeError, match="has no __array_namespace__"):
        diatile.gram(Wrapped(x))


@pytest.mark.parametrize("first", ["diatile", "torch"])
def test_cublas_works_for_both_whoever_loads_it_first(first):
    require("torch")
    printed = run_python(f"""
        import numpy as np
        def use_diatile():
            import diatile
            ones = np.ones((2048, 2048))
            assert np.all(diatile.adb(ones, ones[0], ones, device="cuda") == 2048)
        def use_torch():
            import torch
            ones = torch.ones(2048, 2048, dtype=torch.float64, device="cuda")
            assert torch.all(ones @ ones == 2048)
        for use in (use_{first}, use_torch, use_diatile):
            use()
        print("libcublas.so" in open("/proc/self/maps").read())
        """)
    assert printed == "True\n"


def test_a_forked_child_has_the_cpu_and_an_error_for_the_gpu():
    printed = run_python("""
        import multiprocessing, diatile
        def attempt(device):
            try:
                return diatile.gram([[2]], device=device).item()
            except diatile.DeviceError as error:
                return error
        attempt("cuda")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.map(attempt, ["cpu", "cuda"]), sep="\\n")
        """)
    on_cpu, on_gpu = printed.splitlines()
    assert on_cpu == "4.0" and "fork" in on_gpu
