import struct
import sys

import numpy as np
import pytest
import trimesh

from isfbench import limits
from isfbench.errors import GeometryError, LimitError, ReadError
from isfbench.readers.parts import read_part
from isfbench.readers.surfaces import read_surface

BALL = trimesh.creation.icosphere(1, 10)
FORMS = {
    "binary.stl": BALL.export(file_type="stl"),
    "solid.STL": b"solid facet".ljust(80) + BALL.export(file_type="stl")[80:],
    "text.stl": BALL.export(file_type="stl_ascii").upper().replace("\n", "\r\n").encode(),
    "binary.ply": BALL.export(file_type="ply"),
    "text.ply": BALL.export(file_type="ply", encoding="ascii"),
    "ball.obj": BALL.export(file_type="obj", include_normals=True).encode(),
}
CORNERS = "0 0 0\n9 0 0\n9 9 -1\n0 9 -1\n"


def ply(vertices, faces, body):
    return (
        f"ply\nformat ascii 1.0\ncomment TextureFile skin.png\ncomment Maßstab\nelement vertex {vertices}\n"
        f"property float x\nproperty float y\nproperty float z\nelement face {faces}\n"
        f"property list uchar int vertex_indices\nend_header\n{body}"
    ).encode("cp1252")


def step_of_a_disc(radius, unit=".MILLI."):
    """One flat face at z = -5, bounded by a circle."""
    entities = f"""APPLICATION_CONTEXT('');PRODUCT_CONTEXT('',#1,'');PRODUCT('disc','disc','',(#2))
    PRODUCT_DEFINITION_FORMATION('','',#3);PRODUCT_DEFINITION_CONTEXT('',#1,'');PRODUCT_DEFINITION('','',#4,#5)
    PRODUCT_DEFINITION_SHAPE('','',#6);(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({unit},.METRE.))
    (GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#8))REPRESENTATION_CONTEXT('',''))
    CARTESIAN_POINT('',(0.,0.,-5.));DIRECTION('',(0.,0.,1.));DIRECTION('',(1.,0.,0.))
    AXIS2_PLACEMENT_3D('',#10,#11,#12);CIRCLE('',#13,{radius}.);CARTESIAN_POINT('',({radius}.,0.,-5.))
    VERTEX_POINT('',#15);EDGE_CURVE('',#16,#16,#14,.T.);ORIENTED_EDGE('',*,*,#17,.T.);EDGE_LOOP('',(#18))
    FACE_OUTER_BOUND('',#19,.T.);PLANE('',#13);ADVANCED_FACE('',(#20),#21,.T.);OPEN_SHELL('',(#22))
    SHELL_BASED_SURFACE_MODEL('',(#23));MANIFOLD_SURFACE_SHAPE_REPRESENTATION('',(#24),#9)
    SHAPE_DEFINITION_REPRESENTATION(#7,#25)""".replace(";", "\n").split()
    data = "".join(f"#{number}={entity};\n" for number, entity in enumerate(entities, 1))
    header = (
        "FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));"
    )
    return f"ISO-10303-21;\nHEADER;\n{header}\nENDSEC;\nDATA;\n{data}ENDSEC;\nEND-ISO-10303-21;\n".encode()


@pytest.fixture
def read(tmp_path):
    def read_bytes(name, content, reader=read_surface, **options):
        (tmp_path / name).write_bytes(content)
        return reader(tmp_path / name, **options)

    return read_bytes


@pytest.mark.parametrize("name", FORMS)
def test_meshes_come_back_as_written(read, name):
    vertices, faces = read(name, FORMS[name])
    np.testing.assert_allclose(vertices[faces], BALL.triangles, atol=1e-5)
    np.testing.assert_allclose(read(name, FORMS[name], unit="inch")[0], vertices * 25.4)


@pytest.mark.parametrize("name", [name for name in FORMS if name != "ball.obj"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_file_cut_short_is_refused(read, name, share):
    with pytest.raises(ReadError, match=name):
        read(name, FORMS[name][: int(share * len(FORMS[name]))])


@pytest.mark.parametrize("name", FORMS)
def test_too_many_triangles(read, name, monkeypatch):
    monkeypatch.setattr(limits, "TRIANGLES", limits.Limit(79, "triangles"))
    with pytest.raises(LimitError, match="80 triangles"):
        read(name, FORMS[name])


def test_counts_in_headers_are_not_trusted(read):
    with pytest.raises(ReadError, match="cut short"):
        read("a.stl", bytes(80) + struct.pack("<I", 4_000_000_000) + bytes(50))
    with pytest.raises(LimitError):
        read("a.ply", ply(4, 4_000_000_000, CORNERS))
    with pytest.raises(ReadError, match="shorter than its header"):
        read("a.ply", ply(4_000_000, 1, CORNERS))


def test_polygons_become_triangles_and_side_files_stay_closed(read):
    opened = []
    sys.addaudithook(
        lambda event, details: event == "open" and "skin" in str(details[0]) and opened.append(details)
    )
    corners = "".join(f"v {corner}\n" for corner in CORNERS.splitlines())
    files = {
        "a.obj": f"mtllib skin.mtl\n{corners}usemtl a\nf -4/1 -3/1 -2/1 -1/1\n".encode()
        + b"v 5 5 5\nf 1//1 2//1 \\\n 3//1",
        "a.ply": ply(4, 2, CORNERS + "4 0 1 2 3\n3 0 1 2\n"),
    }
    for name, content in files.items():
        vertices, faces = read(name, content)
        assert trimesh.triangles.area(vertices[faces]).sum() == pytest.approx(1.5 * 9 * np.hypot(9, 1))
    assert not opened


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.ply", ply(4, 0, CORNERS)), ("a.xyz", CORNERS.encode()), ("a.pts", f"4\n{CORNERS}".encode())],
)
def test_clouds(read, name, content):
    vertices, faces = read(name, content)
    assert faces is None
    np.testing.assert_array_equal(vertices, np.loadtxt(CORNERS.splitlines()))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.ply", ply(4, 1, CORNERS + "3 0 1 7\n"), "a vertex that the file does not have"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 nan\nf 1 2 3", "not a finite number"),
        ("a.obj", b"v 0 0 0\nv 1 0\n", "row 2"),
        ("a.stl", bytes(84), "no surface"),
        ("a.iges", b"1", "export it as STL"),
        ("a.step", step_of_a_disc(5)[:500], "cut short"),
        ("a.step", step_of_a_disc(5).replace(b"PLANE(", b"DOCUMENT_FILE("), "refers to other files"),
        ("a.step", step_of_a_disc(5).replace(b"#13=", b"#13=)("), "a.step"),
    ],
)
def test_faulty_files(read, name, content, message, capfd):
    with pytest.raises(ReadError, match=message):
        read(name, content)
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize(("unit", "scale"), [(".MILLI.", 1), (".CENTI.", 10)])
def test_step_is_in_mm_and_within_tolerance(read, unit, scale):
    vertices, faces = read("disc.step", step_of_a_disc(100, unit), unit="inch")
    np.testing.assert_allclose(vertices[:, 2], -5 * scale, atol=1e-3)
    rim = trimesh.Trimesh(vertices, faces).outline().discrete[0][:, :2]
    np.testing.assert_allclose(np.hypot(*(rim[1:] + rim[:-1]).T / 2), 100 * scale, atol=0.02)


def test_a_huge_step_part_is_refused(read):
    with pytest.raises(LimitError, match="mm across"):
        read("disc.step", step_of_a_disc(900_000))


def test_a_part_from_a_table(read):
    x, y = np.mgrid[-20:21, -20:21].reshape(2, -1)
    z = np.minimum(np.hypot(x, y) - 15, 0)
    text = "X;Y;Z\n" + "".join(f"{a};{b};{c}\n" for a, b, c in zip(x, y, z, strict=True))
    part = read("cone.csv", text.replace(".", ",").encode(), read_part)
    np.testing.assert_allclose(part.height(np.array([[10.0, 0], [18, 18]])), [-5, 0], atol=0.02)
    with pytest.raises(GeometryError, match=r"line\.csv"):
        read("line.csv", b"0,0,0\n1,1,1\n", read_part)
