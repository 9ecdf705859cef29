import numpy as np
import pytest
import trimesh
from scans import bowl_scan, grid_faces, on_bowl, springback
from shapes import frustum_mesh, revolved_mesh

from isfbench.errors import GeometryError
from isfbench.geometry.deviation import scan_deviation

POINTS, NORMALS = on_bowl(*np.random.default_rng(0).uniform(-55, 55, (2, 2000)))
VERTICES, FACES = bowl_scan()
both_forms = pytest.mark.parametrize("as_mesh", [True, False], ids=["mesh", "cloud"])


def formed(x, y):
    points, normals = on_bowl(x, y)
    return points + springback(points)[:, None] * normals


@both_forms
def test_known_deviations_come_back(as_mesh):
    found = scan_deviation(POINTS, NORMALS, VERTICES, FACES if as_mesh else None)
    assert np.abs(found - springback(POINTS)).max() < 0.02


@both_forms
@pytest.mark.parametrize("deviation", [-6.0, 0.0, 0.3, 8.0])
def test_sign_and_size_on_a_steep_cone(as_mesh, deviation):
    wall, turn = np.radians(75), np.linspace(0, 6.28, 300)
    normals = np.c_[-np.sin(wall) * np.cos(turn), -np.sin(wall) * np.sin(turn), np.full(300, np.cos(wall))]
    points = np.c_[40 * np.cos(turn), 40 * np.sin(turn), np.zeros(300)]
    profile = [(40 + r, r * np.tan(wall) + deviation / np.cos(wall)) for r in np.arange(-12, 12, 0.2)]
    vertices, faces = revolved_mesh(profile, sides=360)
    found = scan_deviation(points, normals, vertices, faces if as_mesh else None)
    assert np.abs(found - deviation).max() < 0.02


@pytest.mark.parametrize("layout", ["scattered", "lines", "repeated"])
def test_clouds_as_scanners_give_them(layout):
    cloud = {
        "scattered": lambda: formed(*np.random.default_rng(1).uniform(-66, 66, (2, 40_000))),
        "lines": lambda: formed(*np.mgrid[-30:30:0.1, -30:30:0.8].reshape(2, -1)),
        "repeated": lambda: np.r_[bowl_scan(131)[0][grid_faces(131).ravel()], [[np.nan] * 3]],
    }[layout]()
    inner = np.abs(POINTS[:, :2]).max(axis=1) < 27
    error = scan_deviation(POINTS[inner], NORMALS[inner], cloud) - springback(POINTS[inner])
    assert np.isnan(error).mean() < 0.02
    assert np.nanmax(np.abs(error)) < 0.02


def test_a_noisy_cloud_is_smoothed_and_keeps_its_points():
    noisy = VERTICES + np.random.default_rng(2).normal(0, 0.03, VERTICES.shape)
    error = scan_deviation(POINTS, NORMALS, noisy) - springback(POINTS)
    assert np.sqrt(np.mean(error**2)) < 0.02


@both_forms
@pytest.mark.parametrize("radius", [2.0, 12.0])
def test_holes_and_the_scans_edge_give_no_value(as_mesh, radius):
    def room(points):
        """Positive on the scan: the distance to a hole in the wall, or to a straight cut."""
        return np.minimum(np.hypot(points[:, 0] - 28, points[:, 1] + 6) - radius, 30 - points[:, 1])

    kept = room(VERTICES) > 0
    scan = (VERTICES, FACES[kept[FACES].all(axis=1)]) if as_mesh else (VERTICES[kept], None)
    points, normals = on_bowl(*np.mgrid[10:45:0.7, -25:40:0.7].reshape(2, -1))
    found, hits = scan_deviation(points, normals, *scan), formed(*points[:, :2].T)
    assert np.isnan(found[room(hits) < (0 if as_mesh else -1.2)]).all()
    assert np.isfinite(found[room(hits) > 1.5]).all()
    assert np.nanmax(np.abs(found - springback(points))) < 0.02


def test_the_opposite_wall_is_not_measured_through_a_hole():
    vertices, faces = frustum_mesh(4, radius=10, depth=20, slope=np.tan(np.radians(75)))
    without_a_wall = faces[vertices[faces, 0].min(axis=1) < 0]
    point, normal = [[10 - 15 / np.tan(np.radians(75)), 0, -15]], [[-0.9659, 0, 0.2588]]
    assert scan_deviation(point, normal, vertices, faces) == pytest.approx(0, abs=1e-6)
    assert np.isnan(scan_deviation(point, normal, vertices, without_a_wall, reach_mm=50)).all()


@both_forms
def test_the_back_of_a_wall_that_thins_by_the_sine_law(as_mesh):
    wall = np.radians(60)
    x, y = np.mgrid[-20:20:41j, -20:20:41j].reshape(2, -1)
    normal = np.array([[-np.sin(wall), 0, np.cos(wall)]])
    back = np.c_[x, y, x * np.tan(wall)] + (0.7 - 1.2 * np.cos(wall)) * normal
    faces = grid_faces(41) if as_mesh else None
    assert scan_deviation([[0, 0, 0]], normal, back, faces, back_thickness_mm=1.2) == pytest.approx(0.7)


def test_a_mesh_of_both_sides_gives_the_side_that_was_asked_for():
    both = np.r_[VERTICES, VERTICES - [0, 0, 0.8]], np.r_[FACES, FACES + len(VERTICES)]
    assert np.abs(scan_deviation(POINTS, NORMALS, *both) - springback(POINTS)).max() < 0.02
    from_the_back = scan_deviation(POINTS, NORMALS, VERTICES - [0, 0, 0.8], FACES, back_thickness_mm=0.8)
    assert np.allclose(scan_deviation(POINTS, NORMALS, *both, back_thickness_mm=0.8), from_the_back)


@pytest.mark.parametrize("seed", range(3))
def test_equals_brute_force_whatever_the_winding_and_the_facets_sizes(seed):
    random = np.random.default_rng(seed)
    x, y = np.meshgrid(*np.sort(random.uniform(-1, 1, (2, 12)) ** 3 * 60))
    vertices = np.c_[x.ravel(), y.ravel(), 4 * np.sin(x / 15 + y / 25).ravel()] + [500, -300, 0]
    faces = random.permuted(grid_faces(12), axis=1)
    points = random.uniform([-60, -60, -9], [60, 60, 9], (300, 3)) + np.array([500, -300, 0])
    normals = trimesh.unitize(random.uniform([-0.7, -0.7, 1], [0.7, 0.7, 1], (300, 3)))
    a, b, c = vertices[faces].transpose(1, 0, 2)
    expected = np.full(300, np.nan)
    for i, (point, normal) in enumerate(zip(points, normals, strict=True)):
        systems = np.stack([b - a, c - a, np.broadcast_to(-normal, a.shape)], axis=2)
        u, v, t = np.linalg.solve(systems, (point - a)[..., None])[..., 0].T
        expected[i] = next(iter(t[(u >= 0) & (v >= 0) & (u + v <= 1) & (np.abs(t) <= 10)]), np.nan)
    assert 20 < np.isfinite(expected).sum() < 300
    found = scan_deviation(points, normals, vertices, faces, reach_mm=10)
    assert np.allclose(found, expected, equal_nan=True)


def test_lines_through_vertices_hit_and_far_strays_do_no_harm():
    x, y = np.mgrid[:10, :10].reshape(2, -1) * 0.1
    vertices = np.r_[np.c_[x, y, x * 0 + 1], [[1e30, 0, 50], [-1e30, 1e30, 50], [0, -1e30, 50]]]
    faces = np.r_[grid_faces(10), [[100, 101, 102], [0, 0, 1]]]
    assert np.allclose(scan_deviation(np.c_[x, y, x * 0], [[0, 0, 1]] * 100, vertices, faces), 1)


@pytest.mark.parametrize(
    ("normals", "vertices", "faces", "cause"),
    [
        (NORMALS * 2, VERTICES, FACES, "length 1"),
        (NORMALS[:5], VERTICES, FACES, "length 1"),
        (NORMALS, VERTICES[:9], FACES, "names a vertex"),
        (NORMALS, VERTICES, FACES[:, :2], "names a vertex|triangles"),
        (NORMALS, VERTICES[:9], None, "too small"),
    ],
)
def test_refusals(normals, vertices, faces, cause):
    with pytest.raises(GeometryError, match=cause):
        scan_deviation(POINTS, normals, vertices, faces)
