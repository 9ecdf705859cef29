import numpy as np
import pytest
from embedded_rows import real_planes
from scipy.interpolate import RegularGridInterpolator

from isfbench import IsfbenchError, Part, surface_representation
from isfbench.diversity import Embedding, generate_candidates, max_correlation


def patches(candidates):
    """Heights and complex gradients, each (n, 5, 5)."""
    height, nx, ny = np.moveaxis(candidates.reshape(-1, 5, 5, 3).astype(float), 3, 0)
    return height, -(nx + 1j * ny) / np.sqrt(1 - nx**2 - ny**2)


def test_the_centre_follows_equations_6_and_7():
    height, gradient = patches(generate_candidates(20_000))
    assert not height[:, 2, 2].any()
    centre, shares = gradient[:, 2, 2], np.linspace(0, 1, 11)
    np.testing.assert_allclose(np.quantile(np.degrees(np.arctan(abs(centre))), shares), 55 * shares, atol=1)
    np.testing.assert_allclose(np.quantile(np.angle(centre, deg=True), shares), 90 * shares - 45, atol=1.5)


@pytest.mark.parametrize("size", [100, 60])
def test_patches_meet_and_stay_formable(size):
    height, gradient = patches(generate_candidates(20_000, seed=1, size_mm=size))
    assert 54.9 < np.degrees(np.arctan(abs(gradient))).max() < 55
    rise = gradient * size / 10
    np.testing.assert_allclose((height + rise.real)[..., :-1], (height - rise.real)[..., 1:], atol=1e-4)
    np.testing.assert_allclose((height + rise.imag)[:, :-1], (height - rise.imag)[:, 1:], atol=1e-4)


def test_each_patch_on_a_ray_turns_by_up_to_45_degrees():
    gradient = patches(generate_candidates(5000))[1]
    for x, y in [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]:
        ray = gradient[:, [2, 2 + y, 2 + 2 * y], [2, 2 + x, 2 + 2 * x]]
        turns = abs(np.angle(ray[:, 1:] / ray[:, :-1], deg=True)).max(axis=0)
        assert ((turns > 44) & (turns < 45.001)).all()


def test_a_candidate_built_as_a_part_is_its_own_representation():
    candidate = generate_candidates(1, seed=3)
    (height,), (gradient,) = patches(candidate)
    # Bilinear cells between 6 x 6 nodes; the least-squares plane of each is its mean height and slopes.
    mean, slope = (np.eye(5, 6) + np.eye(5, 6, 1)) / 2, (np.eye(5, 6, 1) - np.eye(5, 6)) / 20
    system = np.r_[np.kron(mean, mean), np.kron(mean, slope), np.kron(slope, mean)]
    nodes = np.linalg.lstsq(system, np.r_[height, gradient.real, gradient.imag].ravel())[0].reshape(6, 6)
    surface = RegularGridInterpolator([np.arange(-50, 51, 20)] * 2, nodes)
    part = Part.from_function(lambda x, y: surface((y.clip(-50, 50), x.clip(-50, 50))), (-70, -70, 70, 70))
    found = surface_representation(part, [[0, 0, 0]], headings=[[0, 1]])
    np.testing.assert_allclose(found, candidate, atol=0.03)


def test_candidates_share_frame_and_sign_with_real_rows():
    real, candidates = real_planes(), generate_candidates(10_000)
    for rows in (real, candidates):
        cells = rows.reshape(-1, 5, 5, 3)
        assert (cells[:, 2, 2, 1] < 0).mean() > 0.99
        assert (cells[:, 2, 3, 0] > cells[:, 2, 1, 0]).mean() > 0.99
    embedding = Embedding().fit(real)
    turned = (candidates.reshape(-1, 25, 3)[:, ::-1] * [1, -1, -1]).reshape(-1, 75)
    right, wrong = (
        np.median(max_correlation(embedding.transform(rows), embedding.transform(real[::5])))
        for rows in (candidates, turned)
    )
    assert right > wrong + 0.1


def test_the_seed_decides_the_rows():
    rows = generate_candidates(5000, seed=7)
    assert rows.shape == (5000, 75)
    assert len(np.unique(rows, axis=0)) == 5000
    np.testing.assert_array_equal(generate_candidates(2501, seed=7), rows[:2501])
    assert not np.isin(generate_candidates(100, seed=8)[:, 0], rows[:, 0]).all()
    assert generate_candidates(0).shape == (0, 75)


@pytest.mark.parametrize("arguments", [{"n": -1}, {"n": 2.5}, {"n": 1, "seed": -1}, {"n": 1, "size_mm": 0}])
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(IsfbenchError, match="must be"):
        generate_candidates(**arguments)
