"""Patterns of isotropic elements by plain sums, to judge synthesised weights by."""

import numpy as np

LINE = np.stack([0.5 * (np.arange(32) - 15.5), np.zeros(32)], -1)
# In steps that land on every border that the tests use.
ALONG = np.arange(-20_000, 20_001) / 20_000


def spiral(count):
    """At the density of 64 elements within 2.5 wavelengths."""
    m = np.arange(count)
    places = 2.5 * np.sqrt((m + 0.5) / 64) * np.exp(1j * m * np.pi * (3 - np.sqrt(5)))
    return np.stack([places.real, places.imag], -1)


def field(positions, weights, u, v=0):
    u, v = np.broadcast_arrays(u, v)
    return np.exp(2j * np.pi * np.stack([u, v], -1) @ positions.T) @ weights


def decibels(values):
    return 20 * np.log10(np.maximum(abs(values), 1e-300))


def line_db(weights, u=ALONG):
    return decibels(field(LINE, weights, u))


def plane_db(positions, weights, steps=640):
    """u, v and the level, on a grid over all that is visible."""
    axis = np.arange(-steps, steps + 1) / steps
    along_u, along_v = (np.exp(2j * np.pi * np.outer(axis, x)) for x in positions.T)
    u, v = np.meshgrid(axis, axis, indexing="ij")
    visible = np.hypot(u, v) <= 1
    return u[visible], v[visible], decibels((along_u * weights) @ along_v.T)[visible]
