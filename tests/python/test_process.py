"""Living in a process with threads, signals, forks and other libraries."""

import concurrent.futures
import doctest
import importlib.resources
import os
import shutil
import signal
import subprocess
import threading

import numpy as np
import pytest
from sides import random, require, run_python

import diatile


def compile_library(path, source):
    compiler = os.environ.get("CC") or shutil.which("cc")
    if compiler is None:
        pytest.skip("there is no C compiler")
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, text=True, check=True
    )


# Their operands take little memory, and far longer than a test may to work through.
ENDLESS_CALLS = {
    "a long sum": "diatile.gram(np.broadcast_to(1.0, (1 << 50, 8)), threads={})",
    "a wide one": "diatile.gram(np.broadcast_to(np.ones(1500), (1 << 40, 1500)), threads={})",
    "a batch": "diatile.gram(np.broadcast_to(1.0, (1 << 24, 1 << 20, 1)), threads={})",
    "packing": "diatile.gram([['0.1']] * 2000, precision=1 << 22, threads={})",
    "waves": "x = np.arange(4e6); diatile.fourier_sum(x, x, x / 1e9, method='direct', threads={})",
    "waves on a grid": "x = np.arange(2000.0); r = np.random.rand(4_000_000, 2); "
    "diatile.fourier_sum(r, r[:, 0], diatile.Grid(x, x), method='separable', threads={})",
    "many FFTs": "x = np.linspace(0, 1e5, 9); c = np.broadcast_to(1.0, (1 << 20, 9)); "
    "diatile.fourier_sum(x, c, [-1, 1], method='nufft', threads={})",
    "a lattice": "diatile.lll(np.random.randint(1 << 50, size=(600, 600)) >> np.arange(600) // 12, "
    "depth=64, threads={})",
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("call", ENDLESS_CALLS.values(), ids=ENDLESS_CALLS)
def test_ctrl_c_stops_work_that_holds_no_gil(call, threads):
    printed = run_python(f"""
        import os, signal, threading, diatile, numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            {call.format(threads)}
        except KeyboardInterrupt:
            print(diatile.gram(np.ones((1 << 20, 1)), threads={threads}).item())
        """)
    assert float(printed) == 1 << 20


def test_ctrl_c_does_not_lose_what_was_transposed_in_place():
    rows, columns = 4001, 6007
    a = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    expected = a.T.copy()

    def interrupt_once_elements_move():
        while np.array_equal(a[0], expected[:, 0]):
            pass
        os.kill(os.getpid(), signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    watcher = threading.Thread(target=interrupt_once_elements_move, daemon=True)
    result = None
    try:
        watcher.start()
        result = diatile.transpose_in_place(a, threads=1)
        watcher.join()
    except KeyboardInterrupt as interruption:
        result = interruption.transposed if result is None else result
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert np.array_equal(result, expected)


def test_a_signal_handler_may_call_diatile_and_let_the_work_go_on():
    answers = []

    def handle(number, frame):
        answers.append(diatile.gram(np.ones((1 << 20, 1)), threads=2).item())
        if len(answers) == 2:
            raise TimeoutError
        threading.Timer(0.05, os.kill, (os.getpid(), number)).start()

    before = signal.signal(signal.SIGUSR1, handle)
    try:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        with pytest.raises(TimeoutError):
            diatile.gram(np.broadcast_to(1.0, (1 << 50, 8)), threads=2)
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert answers == [1 << 20, 1 << 20]


def test_a_plan_refuses_a_signal_handler_and_works_after_it():
    x = np.arange(20_000.0)
    plan = diatile.FourierPlan(x, x[:500], method="direct")
    before = signal.signal(signal.SIGUSR1, lambda *_: plan.sum(x))
    try:
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGUSR1)).start()
        with pytest.raises(diatile.Error, match="in the middle of another call on this thread"):
            plan.sum(np.broadcast_to(1.0, (20_000, 20_000)))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert np.allclose(plan.sum(x), x.sum())


def test_threads_get_their_own_results(side):
    def work(seed):
        x = random((20_000, 24), "int8", seed) // 8
        array = side.put(x.astype("float32"))
        results = [diatile.gram(array, **side.options) for _ in range(10)]
        expected = x.T.astype(float) @ x
        return all(np.array_equal(side.get(g), expected) for g in results)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_exit_with_work_on_a_daemon_thread():
    assert "ending" in run_python("""
        import threading, time, diatile, numpy as np
        def spin():
            while True:
                diatile.gram(np.ones((2000, 8)))
        threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.1)
        print("ending")
        """)


WORK = """
import multiprocessing, numpy as np
x = np.random.default_rng(0).integers(-3, 4, (500, 500)) * (1 + 1j)
expected = x.conj().T @ x
def is_right(_):
    return (np.array_equal(diatile.gram(x, threads=2), expected)
            and np.array_equal(diatile.adb(x.conj().T, None, x, threads=2), expected)
            and np.array_equal(diatile.transpose(x, threads=2), x.T))
assert is_right(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(is_right, range(2)))
"""


def test_a_forked_child():
    assert run_python("import diatile" + WORK) == "[True, True]\n"


@pytest.mark.parametrize("method", ["direct", "separable", "nufft"])
def test_a_forked_child_uses_a_plan_that_another_thread_was_running(method):
    printed = run_python(f"""
        import multiprocessing, threading, time, diatile, numpy as np
        r, grid = np.indices((64, 64)).reshape(2, -1).T, diatile.Grid(*2 * [np.arange(128) / 128])
        c = np.cos(np.arange(len(r)))
        expected = np.fft.ifft2(c.reshape(64, 64), (128, 128), norm="forward")
        plan = diatile.FourierPlan(r, grid, method="{method}", threads=2)
        def is_right(_):
            fields = plan.sum(c), diatile.fourier_sum(r, c, grid, method="{method}", threads=2)
            return bool(np.max(np.abs(fields - expected)) <= 1e-6 * abs(c).sum())
        def spin():
            while True:
                plan.sum(np.ones((8, len(r))))
        assert is_right(0)
        threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.05)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(is_right, [0]).get(60))
        """)
    assert printed == "True\n"


def test_a_forked_child_that_is_the_first_to_import_diatile():
    printed = run_python("""
        import ctypes, multiprocessing, numpy as np
        def work(_):
            import diatile
            return diatile.gram(np.ones((1 << 20, 4)), threads=2)[0, 0].item()
        region = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(region, None, 2, 0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(work, [0]).get(60))
        """)
    assert float(printed) == 1 << 20


@pytest.mark.parametrize("imports", ["import diatile, torch", "import torch, diatile"])
def test_beside_pytorch(imports):
    require("torch")
    with_torch = """
torch.set_num_threads(3)
t = torch.from_numpy(x)
assert torch.equal(diatile.adb(t.mH, None, t), t.mH @ t)
assert torch.get_num_threads() == 3
"""
    program = imports + WORK.replace("assert is_right", with_torch + "assert is_right")
    assert run_python(program) == "[True, True]\n"


def test_another_blas_does_not_take_our_calls(tmp_path):
    routines = "".join(
        f"void cblas_{letter}gemm(void) {{ __builtin_trap(); }}" for letter in "sdcz"
    )
    compile_library(tmp_path / "libother.so", routines)
    printed = run_python(f"""
        import ctypes, numpy as np
        ctypes.CDLL("{tmp_path}/libother.so", ctypes.RTLD_GLOBAL)
        import diatile
        for dtype in "fdFD":
            ones = np.ones((512, 512), dtype)
            print(np.all(diatile.adb(ones, ones[0], ones) == 512))
        """)
    assert printed.split() == 4 * ["True"]


def test_the_cpu_needs_neither_cuda_nor_other_array_libraries(tmp_path):
    compile_library(tmp_path / "libcuda.so.1", "int stands_in_for_the_driver;")
    printed = run_python(
        """
        import sys, diatile
        diatile.gram([[1.0]])
        diatile.gram([["0.1"]], precision=200)
        optional = "torch", "jax", "cupy", "mpmath", "gmpy2"
        print([line for line in open("/proc/self/maps") if "/libcu" in line and "curl" not in line])
        print([name for name in optional if name in sys.modules])
        """,
        LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}",
    )
    assert printed.split() == ["[]", "[]"]


def test_the_package_is_typed_and_documented():
    files = importlib.resources.files("diatile")
    assert files.joinpath("py.typed").is_file() and files.joinpath("_core.pyi").is_file()
    runner = doctest.DocTestRunner()
    for item in [diatile, diatile.mp.Array, *(getattr(diatile, name) for name in diatile.__all__)]:
        assert item.__doc__
        names = {**vars(diatile), "np": np}
        runner.run(doctest.DocTestParser().get_doctest(item.__doc__, names, item.__name__, None, 0))
    assert runner.tries >= 6 and runner.failures == 0


def test_devices():
    found = diatile.devices()
    assert found.usable[0].device == "cpu" and found.usable[0].memory > 0
    assert len(found.usable) > 1 or found.gpu_problem
