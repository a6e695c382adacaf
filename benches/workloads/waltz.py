"""Waltz's labelling of a drawing of boxes."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, permutations

from benches.case import Case, Run, program_with, require

Polyline = list[tuple[int, int]]

BOX: list[Polyline] = [
    [(0, 0), (2, 0), (3, 0), (4, 0)],
    [(0, 0), (0, 2), (0, 3), (0, 4), (4, 4), (4, 0), (5, 1), (5, 2), (5, 3), (5, 5), (4, 4)],
    [(5, 5), (3, 5), (2, 5), (1, 5), (0, 4)],
]
BETWEEN_BOXES: list[Polyline] = [[(5, 3), (6, 3)], [(3, 5), (3, 6)], [(8, 5), (8, 6)], [(5, 8), (6, 8)]]
BETWEEN_REGIONS: list[Polyline] = [[(9, 5), (9, 6)], [(11, 3), (12, 3)], [(11, 8), (12, 8)], [(14, 5), (14, 6)]]
REGION_WIDTH = 12
COLUMN = 100


def placed(polylines: list[Polyline], right: int, up: int = 0) -> Iterator[tuple[int, int]]:
    for polyline in polylines:
        yield from pairwise((x + right) * COLUMN + y + up for x, y in polyline)


def drawing(size: int) -> Iterator[tuple[int, int]]:
    for region in range(size + 1):
        left = REGION_WIDTH * region
        for right, up in [(0, 0), (6, 0), (0, 6), (6, 6)]:
            yield from placed(BOX, left + right, up)
        yield from placed(BETWEEN_BOXES, left)
        if region < size:
            yield from placed(BETWEEN_REGIONS, left)


def classify(base: int, ends: list[int]) -> tuple[str, list[int]]:
    """The shape of a junction, and its ends with any stem or shaft last. Unlike the rules, this goes by angles."""

    def angle(end: int) -> float:
        return math.atan2(end % COLUMN - base % COLUMN, end // COLUMN - base // COLUMN)

    if len(ends) == 2:
        return "corner", ends
    ring = sorted(ends, key=angle)
    gap, place = max(((angle(ring[i - 2]) - angle(ring[i])) % math.tau, i) for i in range(3))
    shape = "tee" if math.isclose(gap, math.pi) else "arrow" if gap > math.pi else "fork"
    return shape, [ring[place], ring[place - 2], ring[place - 1]]


def can_label(shape: str, labels: list[str]) -> bool:
    """Whether some constraint gives a label to an edge that has none."""
    if "none" not in labels:
        return False
    if shape == "corner":
        return "convex" in labels or "concave" in labels
    if shape == "tee":
        return "none" in labels[:2]
    if shape == "fork":
        return "convex" in labels or labels.count("none") == 1
    return labels[:2] != ["none", "none"] or labels[2] == "concave"


def check_labelling(size: int, output: list[str]) -> None:
    ends: dict[int, list[int]] = defaultdict(list)
    for line in drawing(size):
        for base, end in permutations(line):
            ends[base].append(end)
    junctions = {base: classify(base, around) for base, around in ends.items()}
    rows = [line.split() for line in output]
    found = sorted((int(row[1]), row[2]) for row in rows if row[0] == "junction")
    require(found == sorted((base, shape) for base, (shape, _) in junctions.items()), "the junctions are wrong")
    labels = {(int(row[1]), int(row[2])): row[3] for row in rows if row[0] == "edge"}
    require(set(labels) == {(base, end) for base in ends for end in ends[base]}, "the edges are wrong")
    for (base, end), label in labels.items():
        require((label == "none") == (labels[end, base] == "none"), f"line {base}-{end} is labelled one way only")
    for base, (shape, around) in junctions.items():
        require(not can_label(shape, [labels[base, end] for end in around]), f"a rule still applies at {base}")
    for base in (min(ends), max(ends)):
        require(all(labels[base, end] == "boundary" for end in junctions[base][1][:2]), f"no boundary at {base}")


def waltz(size: int) -> Case:
    def check(run: Run) -> None:
        check_labelling(size, run.output)

    source = program_with("waltz", lambda: (("line", {"from": start, "to": end}) for start, end in drawing(size)))
    return Case(f"waltz-{size}", source, check, show="waltz")
