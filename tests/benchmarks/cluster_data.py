"""Points in two dimensions, of any number, with their clusters; -1 is background noise."""

import numpy as np
from sklearn import datasets


def _blobs(rng, n, centres, spreads, shares):
    y = rng.choice(len(centres), n, p=np.divide(shares, np.sum(shares)))
    spreads = np.broadcast_to(spreads, len(centres))
    return np.array(centres, float)[y] + spreads[y, None] * rng.normal(size=(n, 2)), y


def _in_noise(rng, X, y, share):
    noise = rng.random(len(X)) < share
    X[noise] = rng.uniform(X.min(axis=0), X.max(axis=0), (noise.sum(), 2))
    return X, np.where(noise, -1, y)


def _rings(rng, n):
    y, angle = np.arange(n) % 3, rng.uniform(0, 2 * np.pi, n)
    return np.c_[np.cos(angle), np.sin(angle)] * (1 + y[:, None]) + rng.normal(0, 0.1, (n, 2)), y


def _lattice(rng, n, side):
    centres = np.indices((side, side)).reshape(2, -1).T
    return _blobs(rng, n, centres, 0.1, np.ones(side**2))


def small_groups(count, size, dimensions, seed=0):
    """Well separated, in any number of dimensions."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(count), size)
    centres = 10 * rng.normal(size=(count, dimensions))
    if dimensions == 2:
        centres = 15 * np.c_[np.divmod(np.arange(count), 10)] + centres / 10
    return centres[y] + rng.normal(size=(len(y), dimensions)), y


def touching_blobs(count, size, gap, seed=0):
    """Each centre lies from 1 to 1.4 times `gap` standard deviations from its nearest."""
    rng, centres = np.random.default_rng(seed), np.zeros((1, 2))
    while len(centres) < count:
        angle = rng.uniform(0, 2 * np.pi)
        new = rng.choice(centres) + gap * rng.uniform(1, 1.4) * np.r_[np.cos(angle), np.sin(angle)]
        if np.linalg.norm(centres - new, axis=1).min() >= gap:
            centres = np.vstack([centres, new])
    y = np.repeat(np.arange(count), size)
    return centres[y] + rng.normal(size=(len(y), 2)), y


def known_kinds(n, seed=0):
    rng, corners = np.random.default_rng(seed), [(0, 0), (12, 0), (0, 11), (9, 9), (18, 8)]
    yield "unequal blobs", *_blobs(rng, n, corners, [2, 1, 0.5, 1, 0.3], [50, 25, 12, 8, 5])
    yield "moons", *datasets.make_moons(n, noise=0.08, random_state=seed)
    yield "rings", *_rings(rng, n)
    yield "100 blobs", *_lattice(rng, n, 10)
    yield "400 blobs", *_lattice(rng, n, 20)
    yield "a cluster of 0.5%", *_blobs(rng, n, corners[:3], [1.5, 1.5, 0.4], [60, 39.5, 0.5])
    yield "blobs in 20% noise", *_in_noise(rng, *_blobs(rng, n, corners, 1, np.ones(5)), 0.2)
    X, y = _blobs(rng, n, corners, 1, [5, 4, 3, 2, 1])
    yield "rounded blobs (duplicates)", X.round(1), y
    yield "one Gaussian cloud", rng.normal(size=(n, 2)), np.zeros(n, int)
    yield "one uniform cloud", rng.uniform(size=(n, 2)), np.zeros(n, int)


def unseen_kinds(n, seed=1):
    """They played no part in the design."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 2
    turn = 2 + 10 * np.sqrt(rng.random(n))
    arms = turn[:, None] * np.c_[np.cos(turn + np.pi * y), np.sin(turn + np.pi * y)]
    yield "spirals", arms + rng.normal(0, 0.3, (n, 2)), y
    yield "rings in 10% noise", *_in_noise(rng, *_rings(rng, n), 0.1)
    centres = rng.uniform(0, 100, (30, 2))
    yield "30 random blobs", *_blobs(rng, n, centres, rng.uniform(0.5, 2, 30), 0.1 + rng.random(30))
    X, y = _blobs(rng, n, [(0, 0), (0, 7), (7, 3), (14, 0)], 1, [4, 3, 2, 1])
    yield "sheared blobs", X @ [[0.6, -0.6], [-0.4, 0.8]], y
    y = np.arange(n) % 4
    yield "heavy tails", 12 * np.c_[y // 2, y % 2] + rng.standard_t(3, (n, 2)), y
    yield "one skewed cloud", rng.exponential(size=(n, 2)), np.zeros(n, int)
