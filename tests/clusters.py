"""A collection whose features fall in three clusters, each with its own tag."""

import numpy as np

from annotool.workspace.curating import tagging
from tests.folders import listed_workspace

NAMES = ("beach", "city", "forest")


def clustered_rows(count, noise=0.6, seed=0):
    """Return features in which row i belongs to cluster i % 3."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(3, 24))[np.arange(count) % 3] + noise * rng.normal(size=(count, 24))


def clustered_workspace(folder, rows, done=0):
    """Return a workspace with these features, and the first `done` photos rightly tagged."""
    workspace = listed_workspace(folder, len(rows))
    np.savez(folder / "features.npz", files=[f"{i}.jpg" for i in range(len(rows))], look=rows)
    workspace.views.add_features([folder / "features.npz"])
    if done:
        for cluster, name in enumerate(NAMES):
            tagging.add_tags(workspace, np.arange(cluster, done, 3), [(name,)])
        tagging.set_done(workspace, np.arange(done), True)
    return workspace
