"""OBJ files as engines and modelling tools write them."""

import re
from math import sqrt
from random import Random

import pytest

from robots.ai import NavMesh, NoRoute
from robots.ai.navigation import obj
from robots.files import InputError

# An L, with y up. From one end to the other, a route turns at (2, 2).
VERTICES = "v 0 0 0\nv 6 0 0\nv 6 0 2\nv 2 0 2\nv 2 0 6\nv 0 0 6\n"
FACES = "f 1 2 3\nf 1 3 4\nf 1 4 5\nf 1 5 6\n"
L = VERTICES + FACES


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "map.obj").write_bytes(text if isinstance(text, bytes) else text.encode())
        return NavMesh.from_obj(tmp_path / "map.obj", **options)

    return load


def faces(*polygons):
    return "".join(
        "".join(f"v {x} {y} {z}\n" for x, y, z in corners)
        + f"f {' '.join(map(str, range(-len(corners), 0)))}\n"
        for corners in polygons
    )


def floor(x0, z0, x1, z1, y=0, y1=None):
    """With `y1`, it slopes to that height at x1."""
    y1 = y if y1 is None else y1
    return [(x0, y, z0), (x1, y1, z0), (x1, y1, z1), (x0, y, z1)]


def repeated(noise):
    random, points = Random(1), [line.split()[1:] for line in VERTICES.splitlines()]
    return faces(
        *(
            [
                [float(part) + random.uniform(-noise, noise) for part in points[int(n) - 1]]
                for n in line.split()[1:]
            ]
            for line in FACES.splitlines()
        )
    )


FORMS = {
    "plain": L,
    "windows": b"\xef\xbb\xbf" + L.replace("\n", "\r\n").encode(),
    "old mac": L.replace("\n", "\r"),
    "utf-16": L.encode("utf-16"),
    "a comment in gbk": "# 创建的文件\ng 地面\n".encode("gbk") + L.encode(),
    "comments and tabs": "# C:\\maps\\\n\n" + L.replace(" ", " \t").replace("\n", " # note\n").strip(),
    "textures and normals": "mtllib a.mtl\no a\nvt 0 0\nvn 0 1 0\ns off\n"
    + VERTICES
    + re.sub(r"(\d)", r"\1/1/1", FACES),
    "normals": VERTICES + re.sub(r"(\d)", r"\1//1", FACES),
    "colours": VERTICES.replace("\n", " 0.5 0.5 0.5\n") + FACES,
    "decimal commas": re.sub(r"(\d)", r"\1,000", VERTICES) + FACES,
    "exponents": re.sub(r"(\d)", r"\g<1>0E-01", VERTICES) + FACES,
    "negative indexes": VERTICES + re.sub(r"\d", lambda n: str(int(n[0]) - 7), FACES),
    "faces first": FACES + VERTICES,
    "quads": VERTICES + "f 1 2 3 4\nf 1 4 5 6\n",
    "a concave face": VERTICES + "f 3 4 5 6 1 2\n",
    "a continued line": VERTICES + "f 3 4 5 \\\n 6 1 2\n",
    "a face with a corner twice": VERTICES + "f 3 4 4 5 6 1 2 3\n",
    "mixed winding": VERTICES + "f 3 2 1\nf 1 3 4\nf 5 4 1\nf 1 5 6\n",
    "two-sided": L + "f 3 2 1\nf 4 3 1\n",
    "degenerate": L + "v 3 0 0\nf 1 7 2\nf 1 1 2\nf 4 4 4\nf 1 7 2 7\n",
    "a wall": L + "v 6 1 0\nv 6 1 2\nf 2 3 8 7\n",
    "repeated vertices": repeated(0),
    "rounded vertices": repeated(0.0004),
    "t-junction": "o a\n" + faces(floor(0, 0, 6, 2)) + "o b\n" + faces(floor(0, 2, 2, 6)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_ground(load, form):
    mesh = load(FORMS[form])
    assert (mesh.up, mesh.islands, mesh.area) == ("y", 1, pytest.approx(20, abs=0.01))
    route = mesh.route((5, 1), (1, 5))
    assert route.length == pytest.approx(2 * sqrt(10), abs=0.005)
    assert route.at(route.length / 2) == pytest.approx((2, 0, 2), abs=0.005)


def test_z_is_up_where_the_faces_say_so(load):
    mesh = load(re.sub(r"v (\d) 0 (\d)", r"v \1 \2 7", L))
    assert mesh.up == "z"
    assert mesh.route((5, 1), (1, 5)).points == ((5, 1, 7), (2, 2, 7), (1, 5, 7))


def test_a_slope_of_45_degrees_needs_its_axis_named(load):
    slope = faces([(0, 0, 0), (1, 0, 0), (1, 1, 1), (0, 1, 1)])
    with pytest.raises(InputError, match='"up: y" or "up: z"'):
        load(slope)
    assert load(slope, up="z").locate({"x": 0.5, "y": 0.25}) == (0.5, 0.25, 0.25)
    with pytest.raises(InputError, match='Did you mean "up: y"'):
        load(L, up="z")


def test_a_scale_can_mirror_an_axis(load):
    assert load(L, scale=[-100, 100, 100]).route((-500, 100), (-100, 500)).points[1] == (-200, 0, 200)


def test_a_concave_face_keeps_its_heights(load):
    mesh = load(re.sub(r"v (\d) 0", lambda x: f"v {x[1]} {int(x[1]) / 4}", VERTICES) + "f 3 4 5 6 1 2\n")
    assert mesh.locate((4, 1)) == pytest.approx((4, 1, 1))


# A hall, a ramp up from its far side, a landing, and a gallery back over the hall.
HOUSE = faces(floor(0, 0, 10, 4), floor(10, 0, 14, 2, 0, 3), floor(14, 0, 16, 4, 3), floor(0, 2, 14, 4, 3))


def test_a_floor_above_is_reached_by_its_ramp(load):
    mesh = load(HOUSE, step=0)
    route = mesh.route((2, 0, 3), (2, 3, 3))
    assert [round(part, 1) for point in route.points for part in point][:6] == [2, 0, 3, 10, 0, 2]
    assert route.length == pytest.approx(sqrt(65) + 5 + sqrt(145), abs=0.02)
    assert mesh.route((2, 0, 3), (8, 3)).points == ((2, 0, 3), (8, 0, 3))
    assert mesh.route((2, 3.9, 3), (8, 3)).points == ((2, 3, 3), (8, 3, 3))
    assert (mesh.locate((2, 3)), mesh.locate((2, 3), near_height=2)) == ((2, 0, 3), (2, 3, 3))
    assert mesh.nearest((2, 2.8, 1.5)) == (2, 3, 2)
    with pytest.raises(NoRoute, match=r"has floors at y 0 and 3\. Give its y"):
        mesh.route((2, 3), (8, 3))


def test_the_side_of_a_ramp_is_crossed_only_where_it_is_low(load):
    mesh = load(faces(floor(0, 0, 10, 2, 0, 5), floor(0, 2, 10, 4)))
    crossing = mesh.route((8, 0, 3), (8, 4, 1)).points[1]
    assert (crossing[0], crossing[2]) == pytest.approx((1, 2), abs=0.01)


def test_tiles_are_joined_across_a_step_but_not_a_ledge(load):
    assert load(faces(floor(0, 0, 4, 4), floor(4, 1, 8, 3, 0.3))).islands == 1
    ledge = faces(floor(0, 0, 4, 4), floor(4, 1, 8, 3, 0.8))
    with pytest.raises(NoRoute, match=r"different islands of the mesh, which has 2\. A step of 0.8 would"):
        load(ledge).route((1, 1), (6, 2))
    assert load(ledge, step=0.8).islands == 1


def test_a_roof_is_not_mistaken_for_the_ground_below_it(load):
    mesh = load(faces(floor(0, 0, 9, 9), floor(2, 2, 4, 4, 1.5)))
    assert mesh.route((1, 1), (3, 3)).points[-1] == (3, 0, 3)
    with pytest.raises(NoRoute, match="cannot be reached"):
        mesh.route((1, 1), (3, 1.5, 3))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (L + "f 1 2 7", ":11: there is no vertex 7; the file has 6"),
        (L + "f 0 1 2", ":11: there is no vertex 0"),
        (L + "f -7 1 2", ":11: there is no vertex -7"),
        (L + "f 1 2", ":11: a face has from 3 to 1,000 corners, not 2"),
        (L + "f 1 2 x", ":11: a face lists the numbers"),
        (L + "f 1 3 2 4", ":11: the edges of this face cross"),
        ("\r\nv 1 2\r\n", ":2: a vertex is three numbers"),
        ("v 1 nan 2", ":1: a coordinate must be within"),
        ("V 1 1 2", ':1: "V" is not part of an OBJ mesh'),
        (b"TESM\x01\x00\xff", ":1: .* is not part of an OBJ mesh"),
        (VERTICES, ": there are no faces"),
        ("", ": there are no faces"),
        (VERTICES + "f 1 1 2", ": none of its faces has an area"),
        ("v 0 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3", ": its ground faces along x"),
        (faces(*([(0, 0, 0), (1, 0, 0), (0, 0, n)] for n in range(1, 18))), ": more than 16 faces"),
    ],
)
def test_a_mistake_names_its_file_and_line(load, text, said):
    with pytest.raises(InputError, match=r"map\.obj" + said):
        load(text)


def test_reading_stops_at_the_limit(load, monkeypatch):
    monkeypatch.setattr(obj, "MAX_TRIANGLES", 2)
    with pytest.raises(InputError, match=":9: a mesh may have 2 triangles"):
        load(L)
