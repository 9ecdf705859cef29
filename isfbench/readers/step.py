"""STEP files, tessellated by OpenCASCADE."""

import tempfile
from pathlib import Path

import numpy as np

from isfbench import limits
from isfbench.readers.meshes import Surface
from isfbench.readers.opening import occurrences, parsing, refusal

CHORD_MM = 0.005  # OpenCASCADE overshoots this inside faces; meshes stay within 0.02 mm
ANGLE_RAD = 0.2


def read_step(path: Path) -> Surface:
    try:
        import cascadio
    except ImportError:
        raise refusal(
            path, "reading STEP needs the extra: install isfbench[step], or export an STL"
        ) from None
    import trimesh

    if not occurrences(path, b"END-ISO-10303-21"):
        raise refusal(path, "not a STEP file, or one that is cut short; export or copy it again")
    if occurrences(path, b"DOCUMENT_FILE", b"EXTERNAL_IDENTIFICATION_ASSIGNMENT"):
        raise refusal(path, "this assembly refers to other files; export the part as one STEP file")

    def tessellated(chord: float, relative: bool) -> Surface:
        with tempfile.TemporaryDirectory() as scratch, parsing(path, "STEP"):
            target = Path(scratch) / "part.glb"
            cascadio.step_to_glb(str(path), str(target), chord, ANGLE_RAD, relative)
            mesh = trimesh.load_mesh(target, process=False)
            return np.asarray(mesh.vertices) * 1000, np.asarray(mesh.faces)  # glTF is in metres

    # A fine mesh grows with the part, so a coarse one shows the size first.
    rough, _ = tessellated(0.1, relative=True)
    if len(rough):
        limits.PART_EXTENT.check(np.ptp(rough, axis=0).max(), path)
    return tessellated(CHORD_MM, relative=False)
