"""usage: phantom.py OUT.nrrd

Writes a CT-like torso on a table: fat, muscle, two lungs and a spine, in Hounsfield units.
"""

import math
import struct
import sys

SIZE = (128, 104, 72)
SPACING = 3
ORIGIN = tuple(-SPACING * (count - 1) / 2 for count in SIZE)

# Centre, half-axes and value of each ellipsoid; later ones cover earlier ones.
PARTS = [
    ((0, 0, 0), (165, 115, 300), -100),
    ((0, 0, 0), (148, 98, 280), 45),
    ((-72, 0, 45), (50, 62, 85), -820),
    ((72, 0, 45), (50, 62, 85), -820),
    ((0, 62, 0), (20, 20, 900), 700),
]


def value_at(point: tuple[float, float, float]) -> int:
    if 126 <= point[1] <= 130 and abs(point[0]) < 180:
        return 200
    value = -1000.0
    for centre, half, inside in PARTS:
        radius = math.hypot(*((p - c) / h for p, c, h in zip(point, centre, half, strict=True)))
        # An edge that is blurred over two voxels, as a scanner's is.
        share = min(max(0.5 + (1 - radius) * min(half) / (2 * SPACING), 0), 1)
        value += share * (inside - value)
    return round(value)


def main(path: str) -> None:
    xs, ys, zs = (
        [first + SPACING * i for i in range(n)] for first, n in zip(ORIGIN, SIZE, strict=True)
    )
    header = (
        "NRRD0004\ntype: short\ndimension: 3\nspace: left-posterior-superior\n"
        f"sizes: {SIZE[0]} {SIZE[1]} {SIZE[2]}\n"
        f"space directions: ({SPACING},0,0) (0,{SPACING},0) (0,0,{SPACING})\n"
        f"space origin: ({ORIGIN[0]},{ORIGIN[1]},{ORIGIN[2]})\n"
        "endian: little\nencoding: raw\n\n"
    )
    with open(path, "wb") as file:
        file.write(header.encode())
        for z in zs:
            values = [value_at((x, y, z)) for y in ys for x in xs]
            file.write(struct.pack(f"<{len(values)}h", *values))


if __name__ == "__main__":
    main(sys.argv[1])
