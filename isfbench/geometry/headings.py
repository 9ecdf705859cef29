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

    Real paths run both ways round. In the `contour` frame the heading points to the neighbour on the
    path that lies in the contour direction, so that the wall always rises towards +X and a contour run
    backwards has the same headings. `travel` keeps every move as it is. Points that are not `ordered`
    along a path take the contour direction.
    """
    if frame not in ("contour", "travel"):
        raise GeometryError(f"frame is 'contour' or 'travel', not {frame!r}")
    points = as_points(points, "points")
    gradient = part.gradient(points)
    slope = np.hypot(*gradient.T)
    flat = slope < np.tan(np.radians(FLAT_DEG))
    contour = np.where(flat[:, None], [0, 1], gradient[:, ::-1] * [-1, 1] / np.where(flat, 1, slope)[:, None])
    if not ordered:
        return contour, np.zeros(len(points), dtype=bool)
    to_next, to_previous = _moves(points), _moves(points[::-1].copy())[::-1]
    next_along, previous_along = ((move * contour).sum(axis=1) for move in (to_next, to_previous))
    on_contour = np.cos(np.radians(OFF_CONTOUR_DEG))
    follows = (next_along >= on_contour) | (to_next.any(axis=1) & (flat | (frame == "travel")))
    retraces = ~follows & ~flat & (previous_along >= on_contour) & (frame == "contour")
    found = np.select([follows[:, None], retraces[:, None]], [to_next, to_previous], contour)
    return found, retraces | (~follows & (next_along <= -on_contour))


@numba.njit(cache=True, nogil=True)
def _moves(points: np.ndarray) -> np.ndarray:
    """The horizontal unit vector to the next point in another place; zero where there is none."""
    moves = np.zeros((len(points), 2))
    ahead = 0
    for n in range(len(points)):
        ahead = max(ahead, n + 1)  # never looking back keeps this linear where the tool dwells
        while ahead < len(points):
            dx, dy = points[ahead, 0] - points[n, 0], points[ahead, 1] - points[n, 1]
            length = np.sqrt(dx * dx + dy * dy)
            if length > SAME_PLACE_MM:
                moves[n, 0], moves[n, 1] = dx / length, dy / length
                break
            ahead += 1
    return moves
