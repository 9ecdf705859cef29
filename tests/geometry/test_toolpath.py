import numpy as np
import pytest
from scans import on_bowl
from shapes import STEEP, bowl, cone, pyramid

from isfbench.errors import GeometryError, LimitError
from isfbench.geometry.contours import contour_path
from isfbench.geometry.headings import headings
from isfbench.geometry.part import Part
from isfbench.geometry.toolpath import contact_points, headings_near
from isfbench.readers.parts import read_part
from isfbench.readers.toolpaths import read_toolpath

CONE, PYRAMID, BOWL = (Part.from_function(f, (-80, -80, 80, 80), 0.4) for f in (cone, pyramid, bowl))


def on_cone(depths, count=60):
    """Contact points and normals, level by level."""
    depth, turn = (
        each.ravel() for each in np.meshgrid(depths, np.arange(count) * 6.283 / count, indexing="ij")
    )
    outwards = np.c_[np.cos(turn), np.sin(turn)]
    normals = np.c_[-outwards * np.sqrt(0.75), np.full(len(turn), 0.5)]
    return np.c_[outwards * (70 - depth / STEEP)[:, None], -depth], normals


def square(depth):
    return np.c_[(70 - depth / STEEP) * np.array([[1, 1], [-1, 1], [-1, -1], [1, -1], [1, 1]]), [-depth] * 5]


def test_contours_of_a_cone_are_evenly_spaced_circles_that_run_anticlockwise():
    path = contour_path(CONE, 1.5, 2)
    assert np.allclose(np.unique(path[:, 2])[::-1], -1.5 * np.arange(1, 31))
    walls = path[path[:, 2] > -45]
    assert np.abs(np.hypot(*walls[:, :2].T) - (70 + walls[:, 2] / STEEP)).max() < 0.01
    steps = np.diff(walls, axis=0)
    level = steps[:, 2] == 0
    assert np.allclose(np.linalg.norm(steps[level], axis=1), 2, atol=0.02)
    assert np.linalg.norm(steps[~level], axis=1).max() < 3.5
    assert (walls[:-1, 0] * steps[:, 1] - walls[:-1, 1] * steps[:, 0])[level].min() > 0


def test_contours_cover_each_pocket_and_keep_the_wall_on_one_side_of_an_island():
    def two_pockets(x, y):
        return np.maximum(cone(abs(x) - 40, y, 30, 15), -15 - cone(x - 40, y, 12, 8) * 1)

    part = Part.from_function(two_pockets, (-80, -40, 80, 40), 0.4)
    path = contour_path(part, 2, 1)
    assert not headings(part, path)[1].any()
    ring = np.hypot(abs(path[:, 0]) - 40, path[:, 1])
    assert (path[:, 0] < 0).any() and (ring < 12).any() and (ring > 20).any()


@pytest.mark.parametrize(
    ("step", "spacing", "error"),
    [(0, 1, GeometryError), (50, 1, GeometryError), (1e-9, 1, LimitError), (1, 1e-9, LimitError)],
)
def test_impossible_contours_are_refused(step, spacing, error):
    with pytest.raises(error):
        contour_path(CONE, step, spacing)


@pytest.mark.parametrize("kind", ["tip", "centre"])
@pytest.mark.parametrize("radius", [1, 5])
def test_a_balls_path_gives_back_its_contact_points(kind, radius):
    cases = {CONE: on_cone([2, 20, 42]), BOWL: on_bowl(*contour_path(BOWL, 3, 4)[:, :2].T)}
    for part, (contacts, normals) in cases.items():
        path = contacts + radius * normals - [0, 0, radius * (kind == "tip")]
        assert np.linalg.norm(contact_points(part, path, kind, radius) - contacts, axis=1).max() < 0.02


def test_a_ball_that_touches_floor_and_wall_forms_the_wall():
    contacts, normals = on_cone([42.5])
    assert np.allclose(contact_points(CONE, contacts + 5 * normals, "centre", 5), contacts, atol=0.02)


def test_moves_in_the_air_are_left_out():
    contacts, normals = on_cone([5, 10])
    tips = contacts + 4 * normals - [0, 0, 4]
    approach, across = [[0, 0, 50], [75, 0, 0.5]], [[0, 0, -5], [30, 0, -10]]
    path = np.r_[approach, tips[:60], across, tips[60:], approach]
    assert np.allclose(contact_points(CONE, path, "tip", 4), contacts, atol=0.02)


def test_long_moves_are_resampled_but_no_jump_is():
    path = np.r_[square(5), square(10)[[2, 3, 0, 1, 2]]]
    found = contact_points(PYRAMID, path, resample_mm=2)
    assert np.abs(found[:, 2] - pyramid(*found[:, :2].T)).max() < 0.2
    assert np.abs(found[:, 2] + 7.5).min() > 2.2
    steps = np.linalg.norm(np.diff(found, axis=0), axis=1)
    assert (steps > 2.2).sum() == 1
    assert len(found) == 4 * (68 + 65) + 2
    with pytest.raises(LimitError, match="resampled"):
        contact_points(PYRAMID, path, resample_mm=1e-9)


@pytest.mark.parametrize(
    ("scale", "shift", "kind", "cause"),
    [
        (1, (0, 0, 100), "contact", "never goes below"),
        (1, (8, 0, 0), "contact", "off the part"),
        (1, (0, 0, -8), "contact", "off the part"),
        (0.001, (0, 0, 0), "contact", "off the part"),
        (0.001, (78, 78, 0), "contact", "flat sheet"),
        (1, (0, 0, 0), "tip", "tool_radius_mm"),
        (1, (0, 0, 0), "edge", "one of"),
    ],
)
def test_a_path_that_is_not_this_parts_is_refused(scale, shift, kind, cause):
    with pytest.raises(GeometryError, match=cause):
        contact_points(CONE, on_cone([5, 15, 30])[0] * scale + shift, kind)


def test_points_in_any_order_take_the_heading_of_their_place_on_the_path():
    levels = np.split(on_cone(np.arange(5, 7, 0.25))[0], 8)
    path = np.concatenate([level[:: (-1) ** n] for n, level in enumerate(levels)])
    rows = np.random.default_rng(0).permutation(len(path))[:200]
    for frame in ("contour", "travel"):
        expected = headings(CONE, path, frame=frame)
        found = headings_near(CONE, path, path[rows].round(2), frame)
        assert np.array_equal(found[0], expected[0][rows]) and np.array_equal(found[1], expected[1][rows])


def test_points_along_long_moves_take_their_direction_and_points_elsewhere_the_contours():
    def walls(depth):
        return square(depth) * [1, 0.9, 1]

    path = np.r_[walls(5)[[3, 0]], walls(5.5)[[0, 3]]]
    points = np.array([[70 - depth / STEEP, 7.3, -depth] for depth in (5, 5.5, 30)])
    heading, against = headings_near(PYRAMID, path, points)
    assert np.allclose(heading, [0, 1], atol=1e-3)
    assert against.tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["iit_pyramid.stl", "iit_pyramid.step"])
def test_real_gcode_gives_back_the_contact_points_that_it_was_made_from(outside_data, name):
    folder = outside_data / "lab-files"
    found = contact_points(
        read_part(folder / name), read_toolpath(folder / "iit_pyramid_contour.mpf"), "tip", 1
    )
    errors = np.linalg.norm(
        found - np.loadtxt(folder / "iit_pyramid_contact_points.txt", delimiter=","), axis=1
    )
    assert len(found) == 5040 and np.median(errors) < 0.02 and np.quantile(errors, 0.95) < 0.1
