import numpy as np
import pytest
from shapes import bowl, cone, dense_planes, frustum_mesh, grid_table, pyramid, worst_errors

import isfbench
from isfbench import Part, surface_representation
from isfbench.geometry.headings import headings


def assert_within_tolerance(found, expected):
    height, normal = worst_errors(found, expected)
    assert height < 0.05 and normal < 0.005, (height, normal)


def scattered(height, count=120, reach=130):
    """Points on and far off the part, facing anywhere; some along the axes, where creases meet cell edges."""
    rng = np.random.default_rng(0)
    xy, angle = rng.uniform(-reach, reach, (count, 2)), rng.uniform(0, 2 * np.pi, count)
    xy[::3], angle[::3] = xy[::3].round(-1), rng.integers(8, size=len(angle[::3])) * np.pi / 4
    return np.c_[xy, height(*xy.T)], np.c_[np.cos(angle), np.sin(angle)]


def ring(radius=55, count=90):
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    xy = radius * np.c_[np.cos(angle), np.sin(angle)]
    return np.c_[xy, cone(*xy.T)]


@pytest.mark.parametrize(
    ("height", "make"),
    [
        (cone, lambda: Part.from_mesh(*frustum_mesh(720))),
        (pyramid, lambda: Part.from_mesh(*frustum_mesh(4))),
        (bowl, lambda: Part.from_points(grid_table(bowl, half=110))),
    ],
)
@pytest.mark.parametrize(("size", "cells"), [(100, 5), (30, 3), (160, 4)])
def test_matches_a_dense_fit(height, make, size, cells):
    points, directions = scattered(height)
    found = surface_representation(make(), points, size, cells, headings=directions)
    assert found.dtype == np.float32
    assert_within_tolerance(found, dense_planes(height, points, directions, size, cells))


def test_real_pyramid_matches_a_dense_fit(outside_data):
    import trimesh
    from matplotlib.tri import LinearTriInterpolator, Triangulation

    path = outside_data / "lab-files" / "iit_pyramid.stl"
    points = np.loadtxt(path.with_name("iit_pyramid_contact_points.txt"), delimiter=",")
    part = isfbench.read_part(path)
    assert np.abs(part.height(points) - points[:, 2]).max() < 0.06
    mesh = trimesh.load_mesh(path)
    walls = LinearTriInterpolator(Triangulation(*mesh.vertices.T[:2], mesh.faces), mesh.vertices[:, 2])

    def surface(x, y):
        floor_or_flange = np.where(np.maximum(abs(x), abs(y)) < 35, -15, 0)
        return np.ma.filled(walls(x, y), floor_or_flange)

    directions = headings(part, points)[0]
    expected = dense_planes(surface, points[::200], directions[::200], samples=30)
    assert_within_tolerance(surface_representation(part, points)[::200], expected)


@pytest.mark.parametrize("seed", range(3))
def test_unchanged_when_turned_and_shifted(seed):
    rng = np.random.default_rng(seed)
    angle, shift = rng.uniform(0, 2 * np.pi), rng.uniform(-900, 900, 3)
    turn = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
    vertices, faces = frustum_mesh(4)
    path = np.c_[np.full(50, 55.0), np.linspace(-50, 50, 50), np.full(50, pyramid(55, 0))]
    assert_within_tolerance(
        surface_representation(Part.from_mesh(vertices @ turn + shift, faces), path @ turn + shift),
        surface_representation(Part.from_mesh(vertices, faces), path),
    )


def test_unchanged_when_a_contour_runs_backwards():
    part, path = Part.from_mesh(*frustum_mesh(720)), ring()
    forwards = surface_representation(part, path)
    assert_within_tolerance(surface_representation(part, path[::-1])[::-1], forwards)
    assert (forwards[:, 37] < -0.8).all(), "the wall rises towards +X"
    assert (surface_representation(part, path[::-1], frame="travel")[:-1, 37] > 0.8).all()


def test_heading_rules():
    part = Part.from_mesh(*frustum_mesh(4))
    xy = [(55, 0), (55, 0.001), (55, -5), (50, -5), (0, 0), (3, 4)]
    found, turned = headings(part, np.c_[xy, part.height(xy)])
    # Backwards along the wall, twice; a step down; a jump; a move on the floor; the end, on the floor.
    np.testing.assert_allclose(found, [(0, 1), (0, 1), (0, 1), (0, 1), (0.6, 0.8), (0, 1)], atol=1e-4)
    assert turned.tolist() == [True, True, True, False, False, False]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(([[0, 0]],), r"\(n, 3\)"), (([[0, 0, np.nan]],), "not finite"), (([[0, 0, 0]], 100, 0), "cells")],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(isfbench.IsfbenchError, match=cause):
        surface_representation(Part.from_mesh(*frustum_mesh(4)), *arguments)


def test_no_points():
    assert surface_representation(Part.from_mesh(*frustum_mesh(4)), np.empty((0, 3))).shape == (0, 75)


def test_points_in_another_unit_are_refused():
    part = Part.from_mesh(*frustum_mesh(4))
    with pytest.raises(isfbench.IsfbenchError, match="off the part"):
        surface_representation(part, [[55_000, 0, 1000 * pyramid(55, 0)]])
