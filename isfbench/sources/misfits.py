"""Refuse files that do not belong where the part is, and work out the setting that would cure them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from isfbench.errors import GeometryError
from isfbench.geometry import toolpath
from isfbench.geometry.part import Part
from isfbench.geometry.placement import formed_nodes, is_formed, nearest_on_part, offsets, shift_onto
from isfbench.schema.source import MM_PER_UNIT, Role, SourceSettings, Transform
from isfbench.sources.conventions import rotation

SAMPLE = 1500
ON_TARGET_MM = 0.5  # nine in ten points of a deviation table are this near the target
USUAL_DEVIATION_MM = 2.0  # a scan's median distance up to this raises no doubt
PLAIN_SHIFT_MM = 5.0  # a smaller one may be the part's own deviation
# No turn first, so that it wins where the part is symmetric; then z up in each way; then the turns about z.
TURNS = [(0, 0, 0), (180, 0, 0), (0, 180, 0), (90, 0, 0), (-90, 0, 0), (0, 90, 0), (0, -90, 0)]
TURNS += [(0, 0, 90), (0, 0, 180), (0, 0, -90), (180, 0, 90), (180, 0, -90)]


@dataclass(frozen=True)
class Cure:
    """Settings under which a file would lie `misfit_mm` from the part."""

    misfit_mm: float
    unit: str | None
    transform: Transform | None
    is_plain: bool

    def advice(self, role: Role) -> str:
        changes = [f"`units: {{{role}: {self.unit}}}`"] if self.unit else []
        if self.transform:
            values = self.transform.model_dump().items()
            given = ", ".join(
                f"{key}: [{', '.join(f'{v:g}' for v in xyz)}]" for key, xyz in values if any(xyz)
            )
            changes.append(f"`transform: {{{role}: {{{given}}}}}`")
        cause = " and ".join(["unit"] * bool(self.unit) + ["frame"] * bool(self.transform))
        advice = f"It seems to be in another {cause}: it fits with {' and '.join(changes)} in source.yaml"
        if self.transform and any(self.transform.translate_mm):
            return f"{advice} (that shift is a best fit, which hides some deviation; use your set-up's own)"
        return advice


def check_scan(part: Part, vertices: np.ndarray, settings: SourceSettings) -> None:
    points = _sample(vertices)
    misfit = _misfit(part, points)
    if misfit <= USUAL_DEVIATION_MM:
        return
    cure = _best_cure(part, points, settings, "scan")
    if misfit > max(2 * USUAL_DEVIATION_MM, 0.2 * part.depth) or (cure and cure.is_plain):
        where = f"lies a median {misfit:.3g} mm off" if np.isfinite(misfit) else "does not cover"
        raise GeometryError(f"the scan {where} the part. {_advice(cure, 'scan', part, points)}")


def check_table(part: Part, points: np.ndarray, deviation: np.ndarray, settings: SourceSettings) -> None:
    """`points` (n, 3) and `deviation` (n,) are the measured rows of a deviation table."""
    points, deviation = np.hsplit(_sample(np.column_stack([points, deviation])), [3])
    off = nearest_on_part(part, points)[1]
    over = is_formed(part, part.height(points))
    stated, found = np.abs(deviation[over, 0]), np.abs(off[over])
    if over.any() and np.median(stated) > max(0.05, 4 * np.median(np.abs(found - stated))):
        raise GeometryError(
            "the table's points lie on the formed sheet, as far off the target as their deviations say; "
            "name the file under `scan` instead of `deviation`, in the plan or in source.yaml"
        )
    far = np.quantile(np.abs(off), 0.9)
    if far > ON_TARGET_MM or not over.any():
        cause = f"a tenth of them by {far:.3g} mm or more" if far > ON_TARGET_MM else "on the sheet beside it"
        advice = _advice(_best_cure(part, points, settings, "deviation"), "deviation", part, points)
        raise GeometryError(f"the table's points lie off the target, {cause}. {advice}")


def check_sign(table: np.ndarray, scanned: np.ndarray, settings: SourceSettings) -> None:
    """Both are (n,) deviations at the same points."""
    both = np.isfinite(table + scanned)
    if both.sum() < 10:
        return
    as_given, negated = (np.abs(scanned - sign * table)[both].mean() for sign in (1, -1))
    if negated < as_given / 2 and as_given > 0.05:
        raise GeometryError(
            f"the table's sign contradicts the scan: they differ by {as_given:.2g} mm on average, and by "
            f"{negated:.2g} mm with it negated. Positive must mean too shallow; "
            f"set `deviation_sign: {-settings.deviation_sign}` in source.yaml"
        )


def check_toolpath(
    part: Part, path: np.ndarray, kind: str, radius_mm: float | None, settings: SourceSettings
) -> None:
    points = _sample(path)
    contacts, gaps = toolpath.touch(part, points, kind, radius_mm)
    cause, gap = toolpath.off_part(part, contacts, gaps), np.median(np.abs(gaps))
    if not cause and gap < 0.2:
        return
    for other in toolpath.KINDS if radius_mm else ():
        contacts, gaps = toolpath.touch(part, points, other, radius_mm)
        if np.median(np.abs(gaps)) < min(gap / 10, 0.1) and not toolpath.off_part(part, contacts, gaps):
            raise GeometryError(
                f"as a {kind} path the toolpath is off the part, and as a {other} path it fits; "
                f"set `toolpath_kind: {other}` in source.yaml or in the plan"
            )
    if cause:
        # A ball's centre lies about as high above the wall as this.
        lift = {"contact": 0, "tip": 0, "centre": radius_mm or 0}[kind]
        advice = _advice(_best_cure(part, points, settings, "toolpath", lift), "toolpath", part, points)
        raise GeometryError(f"{cause}. {advice}; check `toolpath_kind` ({kind}) and `tool_radius_mm` too")


def _sample(rows: np.ndarray) -> np.ndarray:
    if len(rows) > 4 * SAMPLE:
        rows = rows[np.random.default_rng(0).integers(len(rows), size=4 * SAMPLE)]
    rows = rows[np.isfinite(rows).all(axis=1)]
    if not len(rows):
        raise GeometryError("the file holds no point with x, y and z")
    return rows


def _misfit(part: Part, points: np.ndarray) -> float:
    """The median distance of the points over the formed area; inf if they cover only a speck of it."""
    over = is_formed(part, part.height(points))
    width = np.ptp(formed_nodes(part, 2500)[:, :2], axis=0).max()
    if not over.any() or np.ptp(points[over, :2], axis=0).max() < 0.15 * width:
        return np.inf
    return float(np.median(np.abs(offsets(part, points[over]))))


def _best_cure(
    part: Part, points: np.ndarray, settings: SourceSettings, role: Role, lift_mm: float = 0
) -> Cure | None:
    """The simplest other unit, turn and shift under which `points` fit much better, if there is one."""
    unit, transform = settings.units.get(role, "mm"), settings.transform.get(role, Transform())
    points = points[:: -(-len(points) // SAMPLE)]
    turned, lift = points - transform.translate_mm, np.array([0, 0, lift_mm])
    width = np.ptp(formed_nodes(part), axis=0).max()
    span = np.ptp(np.quantile(points, [0.01, 0.99], axis=0), axis=0).max()
    scales = {name: size / MM_PER_UNIT[unit] for name, size in MM_PER_UNIT.items()}
    units = [name for name, scale in scales.items() if 0.5 < scale * span / width < 12]
    cures = []
    for is_shifted, turn, other in product(
        (False, True), TURNS, sorted(units, key=lambda name: name != unit)
    ):
        extra = Rotation.from_euler("xyz", turn, degrees=True)
        moved = extra.apply(turned * scales[other]) - lift
        shift = shift_onto(part, moved).round(1) + 0 if is_shifted else np.array(transform.translate_mm)
        if any(transform.rotate_deg):
            total = (extra * rotation(transform)).as_euler("xyz", degrees=True, suppress_warnings=True)
        moving = np.linalg.norm(shift - transform.translate_mm)
        angles = total.round(3) + 0 if any(transform.rotate_deg) else turn
        changed = Transform(rotate_deg=tuple(angles), translate_mm=tuple(shift))
        cures.append(
            Cure(
                _misfit(part, moved + shift),
                other if other != unit else None,
                changed if any(turn) or moving else None,
                other != unit or any(turn) or bool(moving > PLAIN_SHIFT_MM),
            )
        )
    least = min((cure.misfit_mm for cure in cures), default=np.inf)
    if not least < min(_misfit(part, points - lift) / 4, max(USUAL_DEVIATION_MM, 0.1 * part.depth)):
        return None
    return next(cure for cure in cures if cure.misfit_mm <= 2 * least + 0.1)


def _advice(cure: Cure | None, role: Role, part: Part, points: np.ndarray) -> str:
    if cure and (cure.unit or cure.transform):
        return cure.advice(role)
    ours = np.column_stack([np.reshape(part.bounds, (2, 2)), [part.rim_z - part.depth, part.rim_z]])
    its, parts = (
        ", ".join(f"{axis} {low:.4g} to {high:.4g}" for axis, low, high in zip("xyz", *box, strict=True))
        for box in ([points.min(axis=0), points.max(axis=0)], ours)
    )
    return (
        f"It spans {its} mm, and the part {parts} mm. If the file is this part's, give its `units` or its "
        f"`transform` for `{role}` in source.yaml"
    )
