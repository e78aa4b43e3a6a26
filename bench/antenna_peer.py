"""The job of `diatile pattern LAYOUT --wavelength 1 --plot PICTURE --json`, by the peer.

Usage: antenna_peer.py whole|blocks LAYOUT PICTURE SAMPLES

"whole" makes the calls of phased-array-modeling's documentation, which hold every pair of an
element and a direction at once. "blocks" is the best that it can do: the same sums on a few
directions at a time, on every core, and only where u² + v² ≤ 1. Its FFT takes only regular grids.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import phased_array as pa
from scipy import ndimage

PAIRS_IN_A_BLOCK = 2**16  # So that a block stays in the cache.


def in_blocks(u, v, geometry, weights, k):
    rows = max(1, PAIRS_IN_A_BLOCK // len(weights))

    def block(start):
        part = slice(start, start + rows)
        return pa.array_factor_uv(u[part], v[part], geometry.x, geometry.y, weights, k)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return np.concatenate(list(pool.map(block, range(0, len(u), rows))))


def map_in_blocks(geometry, weights, k, samples):
    axis = np.linspace(-1, 1, samples)
    u, v = np.meshgrid(axis, axis, indexing="ij")
    visible = pa.is_visible_region(u, v)
    power = np.zeros(u.shape)
    power[visible] = abs(in_blocks(u[visible], v[visible], geometry, weights, k)) ** 2
    return axis, axis, pa.linear_to_db(power / power.max())


def directivity_dbi(geometry, weights, k, is_whole):
    # On the default grid of compute_full_pattern. A flat array radiates as much again below.
    _, _, theta, phi = pa.create_theta_phi_grid((0, np.pi / 2), (0, 2 * np.pi), 181, 361)
    if is_whole:
        field = pa.total_pattern(theta, phi, geometry.x, geometry.y, weights, k)
    else:
        u, v = pa.theta_phi_to_uv(theta.ravel(), phi.ravel())
        field = in_blocks(u, v, geometry, weights, k).reshape(theta.shape)
    return 10 * np.log10(pa.compute_directivity(theta, phi, field) / 2)


def sidelobe_db(u, v, map_db):
    """The package has no such function, so this takes the map's highest peak below the beam."""
    visible = pa.is_visible_region(*np.meshgrid(u, v, indexing="ij"))
    peaks = map_db[visible & (map_db == ndimage.maximum_filter(map_db, 3))]
    return peaks[peaks < -1].max()


def main():
    way, layout, picture, samples = sys.argv[1:]
    is_whole = way == "whole"
    x, y = np.loadtxt(layout, delimiter=",", skiprows=1, usecols=(0, 1), unpack=True)
    geometry = pa.ArrayGeometry(x=x, y=y)
    k = pa.wavelength_to_k(1.0)
    weights = pa.steering_vector(k, x, y, theta0_deg=0, phi0_deg=0)

    if is_whole:
        u, v, map_db = pa.compute_pattern_uv_space(geometry, weights, k, int(samples), int(samples))
    else:
        u, v, map_db = map_in_blocks(geometry, weights, k, int(samples))
    angles, *cuts = pa.compute_pattern_cuts(x, y, weights, k, n_points=1801)
    report = {
        "directivity_dbi": directivity_dbi(geometry, weights, k, is_whole),
        "beamwidth_deg": [pa.compute_half_power_beamwidth(angles, cut) for cut in cuts],
        "sidelobe_db": sidelobe_db(u, v, map_db),
    }

    plt.switch_backend("agg")
    figure, (on_map, on_cuts, on_layout) = plt.subplots(1, 3, figsize=(20, 6))
    pa.plot_pattern_uv_space(u, v, map_db, ax=on_map)
    for cut in cuts:
        pa.plot_pattern_2d(angles, cut, ax=on_cuts)
    pa.plot_array_geometry(geometry, ax=on_layout)
    figure.savefig(picture)
    print(json.dumps(report))


if __name__ == "__main__":
    main()
