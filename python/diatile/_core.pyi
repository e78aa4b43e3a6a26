from collections.abc import Callable, Sequence
from typing import Any, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import NDArray

from diatile._memory import StreamedSettings
from diatile._types import Array, FourierMethod, Integer, Number, Scalar, Triangle

# device, threads, workspace_limit
_Settings: TypeAlias = tuple[object, Integer | None, Integer | None]
# those, and the bits of a result in multiple precision
_SizedSettings: TypeAlias = tuple[object, Integer | None, Integer | None, int]
# tolerance, method, the name of the dtype, memory_limit
_Choices: TypeAlias = tuple[SupportsFloat, FourierMethod, str | None, Integer | None]
# method, description, dtype, device, the number of positions, the shape of the directions
_Facts: TypeAlias = tuple[FourierMethod, str, str, str, int, tuple[int, ...]]
# the result, its transpose, and the shape, matrix and index of a zero on the diagonal
_Ratios: TypeAlias = tuple[Array, Array | None, tuple[tuple[int, ...], int, int] | None]

version: str
most_bits: int

class Packed:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def bits(self) -> int: ...
    @property
    def is_integer(self) -> bool: ...
    @property
    def device(self) -> str: ...

def pack(
    operation: str,
    name: str,
    values: list[Any],
    shape: tuple[int, ...],
    as_integers: bool,
    bits: int,
    /,
) -> Packed: ...
def pack_words(nested: object, /) -> NDArray[np.int64] | None: ...
def unpack(packed: Packed, /) -> list[Any]: ...
def unpack_text(packed: Packed, /) -> list[str]: ...
def integer_bits(packed: Packed, /) -> int: ...
def inspect(operation: str, name: str, array: Array, /) -> tuple[tuple[int, ...], bool]: ...
def convert(
    operation: str,
    name: str,
    array: Array,
    to_integers: bool,
    bits: int,
    threads: Integer | None,
    /,
) -> Packed: ...
def move(operation: str, packed: Packed, device: object, /) -> Packed: ...
def make_gso(
    basis: Packed, is_gram: bool, accuracy: int, precision: int, settings: _Settings, /
) -> object: ...
def gso_update(found: object, basis: Packed, /) -> int: ...
def gso_figures(found: object, /) -> tuple[tuple[int, ...], int, int, str, bytes, bytes]: ...
def gso_part(found: object, is_norms: bool, /) -> Packed: ...

# delta, eta, depth, gram
_Conditions: TypeAlias = tuple[SupportsFloat, SupportsFloat, Integer, bool]

def lll(
    basis: Array,
    conditions: _Conditions,
    transform: bool,
    progress: Callable[[float], object] | None,
    as_numpy: bool,
    settings: _Settings,
    /,
) -> tuple[Array, Array | None, bytes]: ...
def check_lll(
    basis: Array, conditions: _Conditions, settings: _Settings, /
) -> tuple[tuple[int, ...], bytes]: ...
def devices() -> tuple[list[tuple[str, str, str, int, int]], str]: ...
def adb(
    a: Array,
    d: Array | None,
    b: Array,
    out: Array | None,
    alpha: Scalar | Packed,
    beta: Scalar | Packed,
    triangle: Triangle,
    settings: _Settings | _SizedSettings | StreamedSettings,
    /,
) -> Array: ...
def gram(
    x: Array,
    d: Array | None,
    out: Array | None,
    alpha: Scalar | Packed,
    beta: Scalar | Packed,
    conjugate: bool,
    settings: _Settings | _SizedSettings | StreamedSettings,
    /,
) -> Array: ...
def transpose(
    a: Array,
    axes: Sequence[Integer] | None,
    out: Array | None,
    scale: Scalar | Packed,
    conjugate: bool,
    settings: _Settings | StreamedSettings,
    /,
) -> Array: ...
def transpose_in_place(
    a: Array, scale: Number, conjugate: bool, layout: list[tuple[int, ...]], settings: _Settings, /
) -> None: ...
def ratios(
    a: Array,
    out: Array | None,
    triangle: Triangle,
    transposed: Array | bool | None,
    first_zeros: Array | None,
    check: bool | None,
    settings: _Settings,
    /,
) -> _Ratios: ...

# the summaries; then the first entry at fault and its mirror image, or nothing
_Verdicts: TypeAlias = tuple[bytes, tuple[complex, ...]]

def lstsq(
    x: Array,
    y: Array,
    weights: Array | None,
    options: tuple[object, object, object],
    settings: _Settings | StreamedSettings,
    /,
) -> tuple[Array, Array, Array, float, float, int, tuple[str, int, int]]: ...
def make_ldl(
    k: Array,
    choices: tuple[Triangle, bool, bool, SupportsFloat | None],
    check: bool,
    settings: _Settings,
    /,
) -> tuple[object, tuple[tuple[int, ...], str, str, float], bool, _Verdicts | None]: ...
def ldl_refactor(factor: object, k: Array, check: bool, /) -> tuple[bool, _Verdicts | None]: ...
def ldl_summaries(factor: object, /) -> bytes: ...
def ldl_conditions(factor: object, /) -> bytes: ...
def ldl_part(factor: object, name: str, /) -> Array: ...
def ldl_solve(
    factor: object,
    b: Array,
    out: Array | None,
    refinements: Integer,
    check: bool,
    return_error: bool,
    /,
) -> tuple[Array, bytes, tuple[int, ...]]: ...
def fourier(
    is_adjoint: bool,
    positions: Array,
    input: Array,
    directions: Array,
    is_grid: bool,
    out: Array | None,
    choices: _Choices,
    settings: _Settings,
    /,
) -> tuple[Array, FourierMethod]: ...
def make_fourier_plan(
    positions: Array, directions: Array, is_grid: bool, choices: _Choices, settings: _Settings, /
) -> tuple[object, _Facts]: ...
def run_fourier_plan(
    plan: object, is_adjoint: bool, input: Array, out: Array | None, /
) -> Array: ...
def kernels(
    path: bytes,
    kernel: str,
    block: Sequence[int] | None,
    grid: Sequence[int] | None,
    shared: int,
    opt_in: bool,
    arch: str,
    expect: Sequence[str],
    exact: bool,
    source: Sequence[bytes],
    /,
) -> dict[str, Any]: ...

speed_of_light: float

_Reals: TypeAlias = NDArray[np.float64]
_Complexes: TypeAlias = NDArray[np.complex128]
_Texts: TypeAlias = tuple[str, ...]
_Angles: TypeAlias = tuple[float, float]
# positions, orientations, source; then remarks and warnings
_LayoutIn: TypeAlias = tuple[_Reals, _Reals | None, bytes]
_LayoutOut: TypeAlias = tuple[_Reals, _Reals | None, str, _Texts, _Texts]
# the element, its name, whether it is polarised, warnings
_ElementFacts: TypeAlias = tuple[object, str, bool, _Texts]
# the antenna, its wavelength, its steering direction, its weights, remarks
_AntennaFacts: TypeAlias = tuple[object, float, _Angles | None, _Complexes, _Texts]
# search_theta_deg, search_radius_deg, beam, max_seconds
_FigureOptions: TypeAlias = tuple[float | None, float | None, _Angles | None, float]
# uv, zoom, range_db, co_polar, title
_PlotOptions: TypeAlias = tuple[int, float, float | None, float, bytes]
# count, seed, and the errors of amplitude, phase and position, and the failures
_TrialOptions: TypeAlias = tuple[int, int, float, float, list[float], float]

def line_layout(count: int, spacing: float, /) -> _LayoutOut: ...
def grid_layout(nx: int, ny: int, dx: float, dy: float, /) -> _LayoutOut: ...
def triangular_layout(nx: int, ny: int, spacing: float, /) -> _LayoutOut: ...
def rings_layout(rings: int, spacing: float, /) -> _LayoutOut: ...
def spiral_layout(count: int, radius: float, /) -> _LayoutOut: ...
def cylinder_layout(around: int, along: int, radius: float, spacing: float, /) -> _LayoutOut: ...
def jittered(layout: _LayoutIn, amount: float, seed: int, /) -> _LayoutOut: ...
def read_layout(path: bytes, columns: bytes, where: list[bytes], frame: int, /) -> _LayoutOut: ...
def save_layout(path: bytes, layout: _LayoutIn, /) -> None: ...
def read_weights(path: bytes, count: int, /) -> tuple[_Complexes, _Texts, _Texts]: ...
def taper(layout: _LayoutIn, name: bytes, /) -> _Reals: ...
def named_element(name: bytes, /) -> _ElementFacts: ...
def cosine_element(exponent: float, /) -> _ElementFacts: ...
def dipole_element(axis: Sequence[float], /) -> _ElementFacts: ...
def tabulated_element(
    theta: _Reals,
    phi: _Reals,
    e_theta: _Complexes,
    e_phi: _Complexes | None,
    is_over_ground: bool,
    name: bytes,
    /,
) -> _ElementFacts: ...
def make_antenna(layout: _LayoutIn, options: dict[str, Any], /) -> _AntennaFacts: ...
def synthesize(
    layout: _LayoutIn,
    antenna: dict[str, Any],
    options: dict[str, Any],
    progress: Callable[[tuple[Any, ...]], object] | None,
    settings: _Settings,
    /,
) -> tuple[object, _AntennaFacts, dict[str, Any]]: ...
def save_synthesis_plot(
    path: bytes, synthesis: object, options: _PlotOptions, settings: _Settings, /
) -> None: ...
def save_weights(path: bytes, layout: _LayoutIn, weights: _Complexes, bits: int, /) -> None: ...
def figures(antenna: object, options: _FigureOptions, settings: _Settings, /) -> dict[str, Any]: ...
def trials(
    antenna: object, errors: _TrialOptions, options: _FigureOptions, settings: _Settings, /
) -> tuple[dict[str, Any], dict[str, Any]]: ...
def antenna_of_trial(
    antenna: object, errors: _TrialOptions, trial: int, /
) -> tuple[_AntennaFacts, _Reals]: ...
def percentile(values: _Reals, percent: float, /) -> float: ...
def uv_axes(count: int, zoom: float, centre: _Angles, /) -> tuple[_Reals, _Reals]: ...
def pattern(
    antenna: object,
    coordinates: int,
    first: _Reals,
    second: _Reals,
    is_list: bool,
    tolerance: float,
    co_polar: float,
    settings: _Settings,
    /,
) -> tuple[object, _Complexes, _Complexes | None]: ...
def save_pattern(path: bytes, pattern: object, /) -> None: ...
def check_plot(path: bytes, options: _PlotOptions, /) -> None: ...
def save_plot(
    path: bytes, antenna: object, figures: object, options: _PlotOptions, settings: _Settings, /
) -> None: ...
def sweep(
    layout: _LayoutIn,
    antenna: dict[str, Any],
    band: _Reals,
    steers: list[_Angles],
    by_delay: bool,
    options: _FigureOptions,
    settings: _Settings,
    /,
) -> list[tuple[float | None, float, float | None, _Angles | None, dict[str, Any], _Texts]]: ...
