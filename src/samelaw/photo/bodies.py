"""What a photograph shows, as shapes that depend on unknowns."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicSpline

from samelaw.photo.unknowns import Covariance, Unknown
from samelaw.world.base import Array
from samelaw.world.parts import Prism, box, parts, plate_edges
from samelaw.world.profile import Bend, Blend, Hump, Term, Wave, evaluate
from samelaw.world.scene import Deflector, Scene, Tray

CUT = 0.00015  # How closely a laser-cut length is known.
ROUGH = 0.02  # How closely anything is known of a part that may not be the design's.
KNOT_SPACING = 0.06
SHEAR = 0.02
HELD = 1e-6
LENGTH_SIGMA = 0.03  # The prior of a rail's length, as a fraction of the design's.
OUTLINE_SIGMA = 0.005  # The prior of a custom part's dimensions, in metres.


class Body:
    """A rigid body, drawn about (0, 0), turned by `turn` and placed at (`x`, `y`).

    `sizes` are its length and, if that too may be off, its height. `slack` are those of its
    `details` that a careful build has right to a millimetre.
    """

    def __init__(self, name: str, x: float, y: float, turn: float = 0.0) -> None:
        self.name = name
        self.x, self.y, self.turn = Unknown(x), Unknown(y), Unknown(turn)
        self.sizes: list[Unknown] = []
        self.details: list[Unknown] = []
        self.slack: list[Unknown] = []

    @property
    def unknowns(self) -> list[Unknown]:
        return [self.x, self.y, self.turn, *self.sizes, *self.details]

    def prisms(self) -> list[Prism]:
        """Its shape in board space."""
        return [replace(prism, outline=self.placed(prism.outline)) for prism in self.drawn()]

    def placed(self, points: Array) -> Array:
        cos, sin = math.cos(self.turn.value), math.sin(self.turn.value)
        return np.asarray(
            points @ np.array([[cos, sin], [-sin, cos]]) + (self.x.value, self.y.value)
        )

    def drawn(self) -> list[Prism]:
        width, height = (size.value / 2 for size in self.sizes)
        return [Prism(self.name, box(-width, width, -height, height), 0.0, 0.0)]


class Square(Body):
    """A marker's white square. Printers scale the two directions differently."""

    def __init__(self, corners: Array) -> None:
        across = (corners[1] - corners[0] + corners[2] - corners[3]) / 2
        x, y = corners.mean(axis=0)
        super().__init__("marker", x, y, math.atan2(across[1], across[0]))
        self.sizes = [Unknown(math.hypot(*across), 0.003) for _ in "xy"]


class Panel(Body):
    """The board, whose lower edge and lower left corner define the coordinates."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__("board", 0.0, 0.0)
        self.sizes = [Unknown(width), Unknown(height)]
        self.details = [Unknown(0.0, 0.002)]  # No board is sawn quite square.

    @property
    def unknowns(self) -> list[Unknown]:
        return [*self.sizes, *self.details]

    def drawn(self) -> list[Prism]:
        outline = box(0, self.sizes[0].value, 0, self.sizes[1].value)
        outline[:, 0] += self.details[0].value * outline[:, 1]
        return [Prism(self.name, outline, 0.0, 0.0)]


class RailBody(Body):
    """The two plates. `custom` ones may have another step, bend, lower edge and end angles."""

    def __init__(self, design: Scene, custom: bool) -> None:
        self._rail, part = design.rail, parts(design)[0]
        self._x, self._edge, lower = plate_edges(design.rail)
        self._lower_slope = np.gradient(lower, self._x)
        self.pivot = np.array([self._x.mean(), self._edge.mean()])
        super().__init__(part.name, *self.pivot)
        self._plates = part.prisms[:2]
        length = self._x[-1] - self._x[0]
        self.sizes = [Unknown(length, LENGTH_SIGMA * length)]
        self.depth, self._shear = Unknown(0.0, 0.001), Unknown(0.0, SHEAR)
        self._lower = Unknown(0.0, 0.005)
        self._shapes = {term: _shape_unknowns(term, custom) for term in leaves(design.rail.profile)}
        knots = np.linspace(*design.rail.span, max(4, round(length / KNOT_SPACING) + 1))
        self._basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(self._x)
        self._knots = [Unknown(0.0, OUTLINE_SIGMA / 2 if custom else 0.001) for _ in knots]
        self._lower_knots = [Unknown(0.0, OUTLINE_SIGMA / 2) for _ in knots]
        # Along x, of the left and right end of the upper and the lower edge.
        self._upper_offsets = [Unknown(0.0, 2 * OUTLINE_SIGMA) for _ in range(2)]
        self._lower_offsets = [Unknown(0.0, 2 * OUTLINE_SIGMA) for _ in range(2)]
        self.step = Unknown(design.rail.step, OUTLINE_SIGMA)
        shapes = (unknown for each in self._shapes.values() for unknown in each.values())
        self.slack = [self.depth, *self._knots]
        self.details = [self.depth, self._shear, self._lower, *shapes, *self._knots]
        if custom:
            self.details += [self.step, *self._lower_knots]
            self.details += [*self._upper_offsets, *self._lower_offsets]

    @property
    def stretch(self) -> float:
        """The measured length over the design's."""
        return self.sizes[0].value / self.sizes[0].expected

    def compute_wave_gains(self) -> Array:
        """Each wave's amplitude in the upper edge, warp included, over that in the design."""
        warp, gains = self._basis @ [knot.value for knot in self._knots], []
        for designed, built in zip(leaves(self._rail.profile), leaves(self.terms()), strict=True):
            if isinstance(designed, Wave) and isinstance(built, Wave) and designed.amplitude:
                wave = built.jet(self.profile_x)[0]
                gains.append(
                    built.amplitude / designed.amplitude * (1 + warp @ wave / (wave @ wave))
                )
        return np.array(gains)

    @property
    def profile_x(self) -> Array:
        """The design's x coordinate of each point of the upper edge."""
        return self._x + self._interpolate(self._upper_offsets)

    def _interpolate(self, offsets: Sequence[Unknown]) -> Array:
        return np.linspace(offsets[0].value, offsets[1].value, len(self._x))

    def terms(self, y_scale: float = 1.0, terms: Sequence[Term] | None = None) -> tuple[Term, ...]:
        """The design's profile with the fitted values. `y_scale` scales amplitudes and heights."""
        return tuple(
            term.model_copy(
                update={"into": self.terms(y_scale, term.into)}
                if isinstance(term, Blend)
                else {
                    field: unknown.value * (y_scale if field in ("amplitude", "height") else 1)
                    for field, unknown in self._shapes[term].items()
                }
            )
            for term in terms or self._rail.profile
        )

    @property
    def warp(self) -> float:
        """The edge's largest departure from `terms`."""
        return max(abs(knot.value) for knot in self._knots)

    def drawn(self) -> list[Prism]:
        rise = evaluate(self.terms(), self.profile_x)[0] - self._edge
        rise += self._basis @ [knot.value for knot in self._knots]
        slide = self._interpolate(self._lower_offsets)
        lower = self._lower.value + self._basis @ [knot.value for knot in self._lower_knots]
        lower += slide * self._lower_slope
        depth, plates = self.depth.value, []
        for plate, sign in zip(self._plates, (1, -1), strict=True):
            lift = np.concatenate([lower, rise[::-1] + sign * self.step.departure / 2])
            x, y = (plate.outline - self.pivot).T
            x += np.concatenate([slide, self._interpolate(self._upper_offsets)[::-1]])
            outline = self.stretch * np.column_stack([x, y + lift + self._shear.value * x])
            plates.append(Prism(plate.name, outline, plate.back + depth, plate.front + depth))
        return plates

    def compute_upper_edge(self) -> Array:
        """The rolling edge in board space, from left to right: midway between the plates' tops."""
        far, near = (prism.outline for prism in self.prisms())
        return np.split((far + near) / 2, 2)[1][::-1]

    def compute_ride_height(self, radius: float) -> float:
        """The distance from the rolling edge to the centre of a ball of `radius`."""
        chord = math.hypot(self._rail.gap, self.step.value)
        return math.sqrt(max(radius, 0.55 * chord) ** 2 - chord**2 / 4) * self._rail.gap / chord

    def constrain_profile(self, covariance: Covariance) -> None:
        """Removes the shear and the warp from the profile if they are not significant."""
        covariance.constrain([self._shear], HELD)
        covariance.constrain(self._knots, HELD)


def leaves(terms: Sequence[Term]) -> list[Term]:
    """The terms, with each blend replaced by its own."""
    return [
        leaf
        for term in terms
        for leaf in (leaves(term.into) if isinstance(term, Blend) else [term])
    ]


def _shape_unknowns(term: Term, custom: bool) -> dict[str, Unknown]:
    if isinstance(term, Wave) and term.amplitude:
        return {"amplitude": Unknown(term.amplitude, 0.005), "phase": Unknown(term.phase, 0.05)}
    if isinstance(term, Hump) and term.height:
        return {"height": Unknown(term.height, 0.005)}
    if isinstance(term, Bend) and custom:
        return {"x": Unknown(term.x, OUTLINE_SIGMA), "slope": Unknown(term.slope, 0.05)}
    return {}


def _create_standoff(custom: bool) -> Unknown:
    """The distance of a part's back from the board, up to sign. A custom part may be on spacers."""
    return Unknown(OUTLINE_SIGMA if custom else 0.0, 2 * OUTLINE_SIGMA)


class StopBody(Body):
    """The stop block. Its place is counted from the design's on the rail, wherever that went."""

    def __init__(self, block: Prism, rail: RailBody, custom: bool) -> None:
        across, up = block.outline[1] - block.outline[0], block.outline[3] - block.outline[0]
        x, y = block.outline.mean(axis=0) - rail.pivot
        super().__init__("stop", x, y, math.atan2(across[1], across[0]))
        self.x.spread = self.y.spread = ROUGH
        self.turn.spread = 0.05
        self._front, self._rail = block.front, rail
        sigma = OUTLINE_SIGMA if custom else 0.001
        self._proud, self._standoff = Unknown(0.0, sigma), _create_standoff(custom)
        self.sizes = [Unknown(math.hypot(*across), sigma), Unknown(math.hypot(*up), 0.005)]
        self.details = [self._proud, rail.x, rail.y, rail.turn, rail.depth, *rail.sizes]
        self.slack = [self._proud, self.sizes[0]]
        if custom:
            self.details.append(self._standoff)

    def placed(self, points: Array) -> Array:
        offset = (self._rail.stretch - 1) * self.x.expected, 0.0
        return self._rail.placed(super().placed(points) + offset)

    def drawn(self) -> list[Prism]:
        front = self._front + self._rail.depth.value + self._proud.value
        return [replace(super().drawn()[0], back=abs(self._standoff.value), front=front)]


class Fitting(Body):
    """A deflector or a tray. All share one `clearance`, which sets how far they stand out."""

    def __init__(
        self, name: str, x: float, y: float, design: Scene, clearance: Unknown, custom: bool
    ) -> None:
        super().__init__(name, x, y)
        self._design, self.details, self.slack = design, [clearance], [clearance]
        self._standoff = _create_standoff(custom)
        if custom:
            self.details.append(self._standoff)

    def _alone(self, **only: tuple[Deflector | Tray, ...]) -> list[Prism]:
        ball = self._design.ball.model_copy(update={"clearance": self.details[0].value})
        changes = {"ball": ball, "deflectors": (), "trays": ()} | only
        prisms = parts(self._design.model_copy(update=changes))[1].prisms
        return [replace(prism, back=prism.back or abs(self._standoff.value)) for prism in prisms]


class DeflectorBody(Fitting):
    def __init__(self, number: int, design: Scene, clearance: Unknown, custom: bool) -> None:
        self._plate = plate = design.deflectors[number - 1]
        super().__init__(f"deflector {number}", *plate.centre, design, clearance, custom)
        self.turn = Unknown(math.asin(plate.tangent[1]))
        self.sizes = [Unknown(plate.length, ROUGH), Unknown(plate.thickness, ROUGH)]

    def _sized(self, centre: tuple[float, float], angle_deg: float) -> Deflector:
        length, thickness = (size.value for size in self.sizes)
        return Deflector.model_construct(
            centre=centre, angle_deg=angle_deg, length=length, thickness=thickness
        )

    def measured(self) -> Deflector:
        angle = self._plate.angle_deg + math.degrees(self.turn.departure)
        return self._sized((self.x.value, self.y.value), angle)

    def drawn(self) -> list[Prism]:
        return self._alone(deflectors=(self._sized((0.0, 0.0), 0.0),))


class TrayBody(Fitting):
    def __init__(self, number: int, design: Scene, clearance: Unknown, custom: bool) -> None:
        tray = design.trays[number - 1]
        middle = (tray.left + tray.right) / 2
        super().__init__(f"tray {number}", middle, tray.floor, design, clearance, custom)
        self.turn = Unknown(math.radians(tray.tilt_deg))
        self.sizes = [Unknown(tray.right - tray.left, ROUGH)]
        self._wall = Unknown(tray.thickness, OUTLINE_SIGMA if custom else 0.0005)
        self._height = Unknown(tray.wall_height, OUTLINE_SIGMA)
        self._extra_floor_thickness = Unknown(0.0, ROUGH)
        self.details += [self._wall, self._height]
        if custom:
            self.details.append(self._extra_floor_thickness)
        else:
            self.slack.append(self._wall)

    def _sized(self, x: float, y: float, tilt_deg: float) -> Tray:
        half = self.sizes[0].value / 2
        return Tray.model_construct(
            left=x - half,
            right=x + half,
            floor=y,
            wall_height=self._height.value,
            thickness=self._wall.value,
            tilt_deg=tilt_deg,
        )

    def measured(self) -> Tray:
        return self._sized(self.x.value, self.y.value, math.degrees(self.turn.value))

    def drawn(self) -> list[Prism]:
        prisms = self._alone(trays=(self._sized(0.0, 0.0, 0.0),))
        underside = prisms[0].outline[0, 1]
        for prism in prisms:
            prism.outline[prism.outline[:, 1] == underside, 1] -= self._extra_floor_thickness.value
        return prisms


class Rig:
    """The bodies of a design's parts. `main` are those that stand apart from each other.

    `custom` parts were not cut from `samelaw sheet`: only their contact faces follow the design.
    """

    def __init__(self, design: Scene, custom: bool) -> None:
        self.custom = custom
        self.clearance = Unknown(design.ball.lip_clearance, OUTLINE_SIGMA if custom else 0.0015)
        self.rail = RailBody(design, custom)
        self.stops = [StopBody(block, self.rail, custom) for block in parts(design)[0].prisms[2:]]
        fitting = design, self.clearance, custom
        self.deflectors = [DeflectorBody(n + 1, *fitting) for n in range(len(design.deflectors))]
        self.trays = [TrayBody(n + 1, *fitting) for n in range(len(design.trays))]
        self.main: list[Body] = [self.rail, *self.deflectors, *self.trays]
        self.bodies = [*self.main, *self.stops]

    def constrain_lengths(self, covariance: Covariance) -> None:
        """Gives each part the design's length, if the difference is not significant."""
        for body in self.main:
            covariance.constrain(body.sizes[:1], CUT)
