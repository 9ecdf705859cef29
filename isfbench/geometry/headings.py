"""The direction of the local Y axis at each point of a toolpath."""

from typing import Literal

import numba
import numpy as np
from numpy.typing import ArrayLike

from isfbench.errors import GeometryError
from isfbench.geometry.part import Part, as_points

Frame = Literal["contour", "travel"]

SAME_PLACE_MM = 0.01
FLAT_DEG = 0.1
OFF_CONTOUR_DEG = 30


def headings(
    part: Part, points: ArrayLike, ordered: bool = True, frame: Frame = "contour"
) -> tuple[np.ndarray, np.ndarray]:
    """Unit headings (n, 2), and whether the tool moved against each (n,).

    Real paths run both ways round. In the `contour` frame a move is turned round where it opposes the
    contour direction, so that the wall always rises towards +X; `travel` keeps every move as it is.
    Points that are not `ordered` along a path take the contour direction.
    """
    if frame not in ("contour", "travel"):
        raise GeometryError(f"frame is 'contour' or 'travel', not {frame!r}")
    points = as_points(points, "points")
    gradient = part.gradient(points)
    slope = np.hypot(*gradient.T)
    flat = slope < np.tan(np.radians(FLAT_DEG))
    contour = np.where(flat[:, None], [0, 1], gradient[:, ::-1] * [-1, 1] / np.where(flat, 1, slope)[:, None])
    move = _moves(points) if ordered else np.zeros_like(contour)
    as_moved = move.any(axis=1) & (flat | (frame == "travel"))
    along = np.einsum("ij,ij->i", move, contour)
    on_contour = np.abs(along) >= np.cos(np.radians(OFF_CONTOUR_DEG))
    turned = np.where(on_contour[:, None], move * np.sign(along)[:, None], contour)
    return np.where(as_moved[:, None], move, turned), ~as_moved & (along < -1e-9)


@numba.njit(cache=True, nogil=True)
def _moves(points: np.ndarray) -> np.ndarray:
    """The horizontal unit vector to the next point in another place; zero where there is none."""
    moves = np.zeros((len(points), 2))
    ahead = 0
    for n in range(len(points)):
        # A tool that dwells repeats its point: resume the search, which keeps it linear.
        if n == 0 or points[n, 0] != points[n - 1, 0] or points[n, 1] != points[n - 1, 1]:
            ahead = n + 1
        while ahead < len(points):
            dx, dy = points[ahead, 0] - points[n, 0], points[ahead, 1] - points[n, 1]
            length = np.sqrt(dx * dx + dy * dy)
            if length > SAME_PLACE_MM:
                moves[n, 0], moves[n, 1] = dx / length, dy / length
                break
            ahead += 1
    return moves
