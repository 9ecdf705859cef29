"""STL, PLY and OBJ files. Each reader gives vertices (n, 3) and triangles (m, 3), or None for a cloud."""

import io
import re
from array import array
from itertools import pairwise
from pathlib import Path

import numpy as np

from isfbench import limits
from isfbench.readers.opening import occurrences, parsing, read_text, refusal

Surface = tuple[np.ndarray, np.ndarray | None]
_STL_HEADER = 84
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read_stl(path: Path) -> Surface:
    with path.open("rb") as file:
        head = file.read(1024)
    count = int.from_bytes(head[80:_STL_HEADER], "little")
    spare = path.stat().st_size - _STL_HEADER - count * _STL_FACET.itemsize
    # Binary files may start with "solid" too, and some exporters pad them.
    if 0 <= spare < _STL_FACET.itemsize:
        limits.TRIANGLES.check(count, path)
        corners = np.fromfile(path, _STL_FACET, count, offset=_STL_HEADER)["corners"]
        with np.errstate(invalid="ignore"):
            vertices = corners.astype(float).reshape(-1, 3)
    elif b"facet" in head.lower().replace(b"\0", b""):
        vertices = _ascii_stl(path)
    else:
        limits.TRIANGLES.check(count if spare > 0 else 0, path)
        raise refusal(path, "not an STL file, or one that is cut short; export or copy it again")
    return vertices, np.arange(len(vertices)).reshape(-1, 3)


def _ascii_stl(path: Path) -> np.ndarray:
    limits.TRIANGLES.check(occurrences(path, b"endfacet", b"ENDFACET"), path)
    text = read_text(path).lower()
    if "endsolid" not in text[-1000:].replace("end solid", "endsolid"):
        raise refusal(path, "the STL file is cut short (it has no endsolid); export or copy it again")
    corners = (
        match[1].replace(",", ".") for match in re.finditer(r"vertex\s+([-+.\dni]\S*\s+\S+\s+\S+)", text)
    )
    with parsing(path, "STL"):
        vertices = np.fromiter((float(word) for corner in corners for word in corner.split()), float).reshape(
            -1, 3
        )
    if len(vertices) != 3 * text.count("endloop"):
        raise refusal(path, "not every facet has three corners; export it again")
    return vertices


def read_ply(path: Path) -> Surface:
    from trimesh.exchange.ply import load_ply
    from trimesh.geometry import triangulate_quads

    with path.open("rb") as file, parsing(path, "PLY"):
        written = file.read(65_536).partition(b"end_header")[0]
        # Comments name texture files, and may be in any encoding.
        header = re.sub(rb"(?m)^(comment|obj_info).*\n", b"", written)
        declared = {name: int(count) for name, count in re.findall(rb"element\s+(\w+)\s+(\d+)", header)}
        points, polygons = declared.get(b"vertex", 0), declared.get(b"face", 0)
        limits.TRIANGLES.check(max(polygons, points / 3 if polygons else 0), path)
        limits.POINTS.check(0 if polygons else points, path)
        if sum(declared.values()) > path.stat().st_size:
            raise ValueError("it is shorter than its header says")
        file.seek(len(written))
        loaded = load_ply(io.BytesIO(header + file.read()), fix_texture=False, skip_materials=True)
        vertices = np.asarray(loaded["vertices"], float).reshape(-1, 3)
        faces = triangulate_quads(loaded["faces"]) if polygons else None
        if len(vertices) != points or (faces is not None and len(faces) < polygons):
            raise ValueError("it is shorter than its header says")
    return vertices, faces


def read_obj(path: Path) -> Surface:
    """Only `v` and `f` lines count, so no material or texture file is ever opened."""
    polygons = occurrences(path, b"\nf")
    limits.TRIANGLES.check(max(polygons, occurrences(path, b"\nv ") / 3), path)
    coordinates, corners = array("d"), array("q")
    for number, line in enumerate(io.StringIO(re.sub(r"\\\r?\n", " ", read_text(path)), newline=None), 1):
        kind, *values = line.partition("#")[0].split() or [""]
        if kind not in ("v", "f"):
            continue
        try:
            if len(values) < 3:
                raise ValueError
            if kind == "v":
                coordinates.extend([float(value.replace(",", ".")) for value in values[:3]])
                continue
            counted = [int(value.partition("/")[0]) for value in values]
            first, *others = (at - 1 if at >= 0 else len(coordinates) // 3 + at for at in counted)
            for second, third in pairwise(others):
                corners.extend((first, second, third))
        except (ValueError, OverflowError):
            raise refusal(
                path, f"{line.strip()!r:.60} needs three numbers; export the file again", number
            ) from None
    return np.array(coordinates).reshape(-1, 3), np.array(corners).reshape(-1, 3) if corners else None
