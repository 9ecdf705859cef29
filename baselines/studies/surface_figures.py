"""Surface representations, drawn as their fitted planes."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def patch_corners(planes: np.ndarray, size_mm: float) -> np.ndarray:
    """(cells², 4, 3) from one row of a representation."""
    height, *normal = planes.reshape(-1, 3).T.astype(float)
    cells = round(len(height) ** 0.5)
    centres = np.indices((cells, cells))[::-1].reshape(2, -1).T - (cells - 1) / 2
    slopes = -np.transpose(normal) / np.sqrt(np.clip(1 - np.square(normal).sum(axis=0), 1e-6, 1))[:, None]
    z = height[:, None] + slopes @ _CORNERS.T * size_mm / cells
    return np.dstack([(centres[:, None] + _CORNERS) * size_mm / cells, z])


def draw_patches(axes: Any, corners: np.ndarray, z_range: tuple[float, float]) -> None:
    patches = Poly3DCollection(corners, cmap="viridis", edgecolor="0.25", linewidth=0.4)
    patches.set(array=corners[..., 2].mean(axis=1), clim=z_range)
    axes.add_collection3d(patches)
    frame(axes, 2 * corners[..., 0].max(), z_range)


def frame(axes: Any, size_mm: float, z_range: tuple[float, float]) -> None:
    """True proportions, seen from inside the part towards the rising wall."""
    middle, half = np.mean(z_range), max(np.ptp(z_range), size_mm / 4) / 2
    across = (-size_mm / 2, size_mm / 2)
    axes.set(xlim=across, ylim=across, zlim=(middle - half, middle + half))
    axes.set_box_aspect((size_mm, size_mm, 2 * half), zoom=0.88)
    axes.view_init(elev=28, azim=-140)
    axes.tick_params(labelsize=7, pad=-2)
    for axis, name in zip((axes.xaxis, axes.yaxis, axes.zaxis), "XYZ", strict=True):
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5], prune="lower" if name == "X" else None))
        axis.set_label_text(f"{name} (mm)", fontsize=8)
        axis.labelpad = -5
