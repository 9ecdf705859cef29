"""A target shape, from any file that holds a surface."""

from isfbench.errors import GeometryError, LimitError
from isfbench.files import PathLike
from isfbench.geometry.part import Part
from isfbench.readers.surfaces import read_surface


def read_part(path: PathLike) -> Part:
    """The tool-side surface in an STL, PLY, OBJ or STEP file, or in a table of x, y, z."""
    vertices, faces = read_surface(path)
    try:
        return Part.from_points(vertices) if faces is None else Part.from_mesh(vertices, faces)
    except (GeometryError, LimitError) as error:
        raise type(error)(f"{path}: {error}") from None
