import numpy as np
import pytest
import trimesh
from shapes import bowl, cone, frustum_mesh, grid_table, revolved_mesh

from isfbench import IsfbenchError, Part

PROBES = np.random.default_rng(0).uniform(-90, 90, (3_000, 2))


def cone45(x, y):
    return cone(x, y, radius=50, depth=30, slope=1)


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param([(50, 0), (20, -30)], id="walls only"),
        pytest.param([(70, 0), (50, 0), (20, -30), (0, -30)], id="flange and floor"),
        pytest.param([(0, -30), (20, -30), (50, 0), (53, 0), (21, -32), (0, -32)], id="solid"),
        pytest.param(
            [(0, -30), (20, -30), (50, 0), (51, -1), (20.6, -31.4), (0, -31.4)], id="square-cut edge"
        ),
        pytest.param([(20, -30), (50, 0), (50, -2), (20, -32), (20, -30)], id="solid with no floor"),
        pytest.param([(0, -30), (20, -30), (50, 0), (70, 0), (70, -50), (0, -50)], id="die"),
    ],
)
def test_cad_as_labs_draw_it(profile):
    vertices, faces = revolved_mesh(profile)
    flipped = np.random.default_rng(0).random(len(faces)) < 0.5
    faces[flipped] = faces[flipped, ::-1]
    loose = (vertices + np.array([0, 0, 20]))[faces].reshape(-1, 3)
    part = Part.from_mesh(loose, np.arange(len(loose)).reshape(-1, 3))
    assert part.rim_z == pytest.approx(20, abs=0.01)
    np.testing.assert_allclose(part.height(PROBES), cone45(*PROBES.T) + 20, atol=0.08)


def test_a_hemisphere_is_formable():
    angle = np.linspace(0, np.pi / 2, 60)
    part = Part.from_mesh(
        *revolved_mesh([(45, 0), *zip(30 * np.cos(angle), -30 * np.sin(angle), strict=True)])
    )
    assert part.depth == pytest.approx(30, abs=0.01)


def test_normals_point_up_and_inwards():
    normal = Part.from_mesh(*frustum_mesh(4)).normals([[55, 0], [0, 0], [500, 0]])
    np.testing.assert_allclose(normal, [[-np.sin(np.pi / 3), 0, 0.5], [0, 0, 1], [0, 0, 1]], atol=1e-4)


@pytest.mark.parametrize("layout", ["shuffled", "oblong cells", "scattered", "small hole"])
def test_tables(layout):
    rng, table = np.random.default_rng(1), grid_table(bowl, half=100)
    if layout == "shuffled":
        table = rng.permutation(table)
    elif layout == "oblong cells":
        table = table[table[:, 1] % 2 == 0]
    elif layout == "scattered":
        xy = rng.uniform(-100, 100, (40_000, 2))
        table = np.c_[xy, bowl(*xy.T)]
    else:
        table[np.hypot(table[:, 0] - 30, table[:, 1]) < 1.5, 2] = np.nan
    probes = np.r_[PROBES, [[30, 0]]]
    np.testing.assert_allclose(Part.from_points(table).height(probes), bowl(*probes.T), atol=0.15)


def test_a_table_of_walls_gets_its_floor():
    table = grid_table(cone45)
    assert Part.from_points(table[table[:, 2] > -30]).height([0, 0]) == pytest.approx(-30, abs=0.1)


def as_arrays(mesh):
    return mesh.vertices, mesh.faces


def on_its_side():
    vertices, faces = frustum_mesh(90)
    return vertices[:, [0, 2, 1]], faces


@pytest.mark.parametrize(
    ("mesh", "cause"),
    [
        (revolved_mesh([(50, 0), (20, 30), (0, 30)]), "upside down"),
        (revolved_mesh([(50, 0), (20, 30)]), "upside down"),
        (revolved_mesh([(50, 0), (50, -30), (0, -30)]), "vertical wall"),
        (revolved_mesh([(70, 0), (50, 0), (49, -30), (0, -30)]), "vertical wall"),
        (revolved_mesh([(60, 0), (40, -20), (42, -24), (10, -50), (0, -50)]), "overhang"),
        (revolved_mesh([(50, 0), (50, -30)]), "vertical"),
        (as_arrays(trimesh.creation.icosphere(radius=40)), "closed body"),
        (as_arrays(trimesh.creation.box([60, 60, 30])), "flat top"),
        (on_its_side(), "on its side"),
        (revolved_mesh([(0.05, 0), (0.02, -0.03)]), "units"),
        (revolved_mesh([(50_000, 0), (20_000, -30_000)]), "limit"),
        ((np.eye(3) * 50, [[0, 1, 3]]), "vertex"),
    ],
)
def test_refusals_name_the_cause(mesh, cause):
    with pytest.raises(IsfbenchError, match=cause):
        Part.from_mesh(*mesh)


def test_a_wide_hole_in_a_wall_is_refused():
    table = grid_table(cone45)
    with pytest.raises(IsfbenchError, match=r"hole .* near x = 35\.0, y = 0\.0"):
        Part.from_points(table[np.hypot(table[:, 0] - 35, table[:, 1]) > 5])
