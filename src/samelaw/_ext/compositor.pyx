"""Draws the ball and its shadow into a window of a still, and carries windows on to YUV planes.

A window is (left, top, right, bottom) in pixels, without its right and bottom edges.
"""

import numpy as np

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int16_t, uint8_t

cdef enum:
    WIDTH = 1280

# One row of a window: the light that the ball lets past, then sums over an exposure's instants.
cdef struct Line:
    float[WIDTH] passed
    float[WIDTH] cover
    float[WIDTH] key
    float[WIDTH] fill
    float[WIDTH] highlight

cdef struct Vector:
    float x
    float y
    float z

cdef struct Stage:
    Vector eye
    Vector ray  # Through the picture's top left corner; `across` and `down` step one pixel.
    Vector across
    Vector down
    Vector lamp
    float lamp_radius
    Vector key  # The lamp's light at 1 m, and the room's, as the radiance of a white surface.
    Vector fill
    Vector albedo
    float gloss
    float radius
    float edge  # The width of the ball's outline, in radians.
    Vector shadow  # From the ball's centre to the middle of its shadow, which fades out by `reach`.
    float reach
    float depth_unit
    float tone_steps  # Entries of the tone table per unit of radiance.

cdef struct Pose:
    Vector offset  # From the eye to the ball's centre.
    Vector to_lamp
    float lamp_angle
    float key_gain
    float edge


cdef inline float dot(Vector a, Vector b) noexcept nogil:
    return a.x * b.x + a.y * b.y + a.z * b.z


cdef inline Vector moved(Vector a, float step, Vector b) noexcept nogil:
    return Vector(a.x + step * b.x, a.y + step * b.y, a.z + step * b.z)


cdef inline Vector scaled(Vector a, float factor) noexcept nogil:
    return Vector(factor * a.x, factor * a.y, factor * a.z)


cdef inline float positive(float value) noexcept nogil:
    return <float>0.5 * (value + fabsf(value))


cdef inline float smoothstep(float value) noexcept nogil:
    value = <float>1 - positive(<float>1 - positive(value))
    return value * value * (<float>3 - <float>2 * value)


cdef inline float _passed(
    const Stage* stage, const Pose* pose, Vector ray, float depth, float lit, float facing
) noexcept nogil:
    """The share of its light that the ball leaves to the surface that `ray` meets at `depth`."""
    cdef float radius = stage.radius, half = 0.5, one = 1
    cdef Vector gap = moved(pose.offset, (stage.eye.z - depth * stage.depth_unit) / ray.z, ray)
    cdef float squared = radius * radius + positive(dot(gap, gap) - radius * radius)
    cdef float along = dot(gap, pose.to_lamp)
    cdef float aside = sqrtf(positive(squared - along * along))
    cdef float penumbra = positive(along) * pose.lamp_angle + <float>1e-4
    cdef float umbra = smoothstep(half + half * (radius - aside) / penumbra)
    cdef float cosine = (facing * positive(gap.z) + (one - facing) * radius) / sqrtf(squared)
    cdef float ambient = cosine * radius * radius / squared
    cdef float out = (gap.x + stage.shadow.x) ** 2 + (gap.y + stage.shadow.y) ** 2
    cdef float fade = smoothstep(<float>2.5 * (one - out * (one / (stage.reach * stage.reach))))
    umbra *= smoothstep(along * (<float>4 / radius))
    return one - fade * (lit * umbra + (one - lit) * ambient)


@cython.final
cdef class Painter:
    """Holds what stays fixed through a video. `surfaces` has the planes that Still describes."""

    cdef Stage stage
    cdef const uint8_t[:, :, ::1] empty
    cdef const int16_t[:, :, ::1] surfaces
    cdef const float[::1] radiances
    cdef const uint8_t[::1] levels
    cdef Line line

    def __init__(self, Stage stage, empty, surfaces, radiances, levels):
        if empty.shape[1:] != (WIDTH, 3) or surfaces.shape != (5, empty.shape[0], WIDTH):
            raise ValueError("a still's planes must have the first frame's size")
        self.stage = stage
        self.empty = empty
        self.surfaces = surfaces
        self.radiances = radiances
        self.levels = levels

    def paint(
        self,
        uint8_t[:, :, ::1] picture,
        const float[:, ::1] centres,
        float gain,
        tuple window,
        tuple outline,
    ):
        """Draws on an empty `window` the ball averaged over `centres`, all inside `outline`."""
        cdef int row, column, instant, count = centres.shape[0]
        cdef int left, top, right, bottom, ball_left, ball_top, ball_right, ball_bottom
        left, top, right, bottom = window
        ball_left, ball_top, ball_right, ball_bottom = outline
        with nogil:
            for row in range(top, bottom):
                for column in range(left, right):
                    self.line.cover[column] = self.line.key[column] = 0
                    self.line.fill[column] = self.line.highlight[column] = 0
                self._shadow(_centre(centres, count // 2), row, left, right)
                if ball_top <= row < ball_bottom:
                    for instant in range(count):
                        self._ball(_centre(centres, instant), row, ball_left, ball_right)
                self._develop(&picture[row, 0, 0], row, left, right, count, gain)

    cdef Pose _pose(self, Vector centre) noexcept nogil:
        cdef Pose pose
        cdef Vector to_lamp = moved(self.stage.lamp, -1, centre)
        cdef float distance = sqrtf(dot(to_lamp, to_lamp))
        pose.offset = moved(centre, -1, self.stage.eye)
        pose.to_lamp = scaled(to_lamp, 1 / distance)
        pose.lamp_angle = self.stage.lamp_radius / distance
        pose.key_gain = 1 / (distance * distance)
        pose.edge = self.stage.edge * sqrtf(dot(pose.offset, pose.offset))
        return pose

    cdef void _shadow(self, Vector centre, int row, int left, int right) noexcept nogil:
        cdef Stage stage = self.stage
        cdef Pose pose = self._pose(centre)
        cdef Vector start = moved(stage.ray, row + <float>0.5, stage.down)
        cdef const int16_t* near = &self.surfaces[0, row, 0]
        cdef const int16_t* far = &self.surfaces[1, row, 0]
        cdef const int16_t* share = &self.surfaces[2, row, 0]
        cdef const int16_t* lit = &self.surfaces[3, row, 0]
        cdef const int16_t* facing = &self.surfaces[4, row, 0]
        cdef float* passed = self.line.passed
        cdef float byte = 1.0 / 255, half = 0.5, behind
        cdef int column
        for column in range(left, right):
            passed[column] = _passed(
                &stage, &pose, moved(start, column + half, stage.across),
                near[column], lit[column] * byte, facing[column] * byte,
            )
        for column in range(left, right):
            if share[column] < 255:
                behind = _passed(
                    &stage, &pose, moved(start, column + half, stage.across),
                    far[column], lit[column] * byte, facing[column] * byte,
                )
                # The board is too dark to count beside a white edge in front of it.
                if far[column] > 0:
                    passed[column] = behind + share[column] * byte * (passed[column] - behind)

    cdef void _ball(self, Vector centre, int row, int left, int right) noexcept nogil:
        """Adds one instant to the line. The loop has no branch, so that it is vectorised."""
        cdef Stage stage = self.stage
        cdef Pose pose = self._pose(centre)
        cdef Vector start = moved(stage.ray, row + <float>0.5, stage.down), ray, miss, normal
        cdef const int16_t* near = &self.surfaces[0, row, 0]
        cdef const int16_t* far = &self.surfaces[1, row, 0]
        cdef const int16_t* share = &self.surfaces[2, row, 0]
        cdef Line* line = &self.line
        cdef int column
        cdef float half = 0.5, one = 1, two = 2, byte = 1.0 / 255, sharp = 2000
        cdef float aside, cover, view, z, front, cosine, key, fresnel, mirror, spot
        cdef float wrap = half * pose.lamp_angle + <float>0.1
        cdef float outermost = stage.radius + <float>0.25 * pose.edge
        # A rougher coat spreads the lamp's image; its energy stays the same.
        cdef float focus = one / (pose.lamp_angle ** 2 + half * (one - stage.gloss) ** 2)
        cdef float peak = pose.key_gain * <float>1.6 * min(one, two * stage.gloss) * focus
        for column in range(left, right):
            ray = moved(start, column + half, stage.across)
            ray = scaled(ray, one / sqrtf(dot(ray, ray)))
            miss = moved(scaled(ray, dot(ray, pose.offset)), -one, pose.offset)
            aside = sqrtf(dot(miss, miss))
            cover = smoothstep(half + (stage.radius - aside) * (one / pose.edge))
            # The outline takes the colour of the surface just inside it.
            miss = scaled(miss, one / (outermost + positive(aside - outermost)))
            view = sqrtf(positive(one - dot(miss, miss)))
            normal = moved(miss, -view, ray)
            z = centre.z + stage.radius * normal.z
            front = share[column] * byte
            cover *= (
                front * smoothstep(half + (z - near[column] * stage.depth_unit) * sharp)
                + (one - front) * smoothstep(half + (z - far[column] * stage.depth_unit) * sharp)
            )
            cosine = dot(normal, pose.to_lamp)
            key = positive(cosine - wrap)
            key += positive(cosine + wrap - key) ** 2 * (<float>0.25 / wrap)
            fresnel = <float>0.04 + <float>0.4 * ((one - view) ** 2) ** 2
            mirror = dot(ray, pose.to_lamp) + two * view * cosine
            spot = smoothstep(one - (one - mirror) * focus)
            spot += <float>0.07 * smoothstep(one - (one - mirror) * (<float>0.2 * focus))
            line.cover[column] += cover
            line.key[column] += cover * key * pose.key_gain
            line.fill[column] += cover * (
                <float>0.7 + <float>0.35 * normal.z + <float>0.05 * normal.y
            )
            line.highlight[column] += cover * fresnel * spot * peak

    cdef void _develop(
        self, uint8_t* pixels, int row, int left, int right, int count, float gain
    ) noexcept nogil:
        cdef const uint8_t* empty = &self.empty[row, 0, 0]
        cdef const float* key = &self.stage.key.x
        cdef const float* fill = &self.stage.fill.x
        cdef const float* albedo = &self.stage.albedo.x
        cdef const float* radiances = &self.radiances[0]
        cdef const uint8_t* levels = &self.levels[0]
        cdef const Line* line = &self.line
        cdef int column, channel, top = self.levels.shape[0] - 1
        cdef float steps = self.stage.tone_steps, weight = <float>1 / count
        cdef float behind, cover, value, diffuse
        for column in range(left, right):
            cover = line.cover[column]
            if cover == 0 and line.passed[column] > <float>0.996:
                continue
            behind = line.passed[column] * positive(<float>1 - cover * weight) * steps
            for channel in range(3):
                value = behind * radiances[empty[3 * column + channel]]
                if cover > 0:
                    diffuse = key[channel] * line.key[column]
                    diffuse += fill[channel] * line.fill[column]
                    value += steps * weight * gain * (
                        albedo[channel] * diffuse + key[channel] * line.highlight[column]
                    )
                pixels[3 * column + channel] = levels[max(0, min(<int>value, top))]


cdef inline Vector _centre(const float[:, ::1] centres, int instant) noexcept nogil:
    return Vector(centres[instant, 0], centres[instant, 1], centres[instant, 2])


def resample(
    const uint8_t[:, :, ::1] picture,
    const int[::1] first_column,
    const float[:, ::1] across,
    const int[::1] first_row,
    const float[:, ::1] down,
    uint8_t[:, :, ::1] canvas,
    tuple window,
):
    """Fills `window` of `canvas`: each pixel weighs a run of rows and a run of columns."""
    cdef float[::1] buffer = np.empty(3 * picture.shape[1], np.float32)
    cdef float* line = &buffer[0]
    cdef const float* taps
    cdef const uint8_t* source
    cdef uint8_t* pixel
    cdef int row, column, tap, k, start, stop
    cdef float weight, red, green, blue
    cdef int left, top, right, bottom
    left, top, right, bottom = window
    with nogil:
        start = 3 * first_column[left]
        stop = 3 * (first_column[right - 1] + across.shape[1])
        for row in range(top, bottom):
            for k in range(start, stop):
                line[k] = 0
            for tap in range(down.shape[1]):
                weight, source = down[row, tap], &picture[first_row[row] + tap, 0, 0]
                if weight != 0:
                    for k in range(start, stop):
                        line[k] += weight * source[k]
            for column in range(left, right):
                red = green = blue = 0.5
                taps = line + 3 * first_column[column]
                for tap in range(across.shape[1]):
                    weight = across[column, tap]
                    red += weight * taps[3 * tap]
                    green += weight * taps[3 * tap + 1]
                    blue += weight * taps[3 * tap + 2]
                pixel = &canvas[row, column, 0]
                pixel[0], pixel[1], pixel[2] = <uint8_t>red, <uint8_t>green, <uint8_t>blue


def to_yuv(
    const uint8_t[:, :, ::1] canvas,
    uint8_t[:, ::1] luma,
    uint8_t[:, ::1] blue,
    uint8_t[:, ::1] red,
    tuple window,
):
    """Converts an even `window` to limited-range BT.709, with chroma centred on 2×2 blocks."""
    cdef int row, column, down, across, r, g, b
    cdef const uint8_t* pixel
    cdef int left, top, right, bottom
    left, top, right, bottom = window
    with nogil:
        for row in range(top // 2, bottom // 2):
            for column in range(left // 2, right // 2):
                r = g = b = 0
                for down in range(2):
                    for across in range(2):
                        pixel = &canvas[2 * row + down, 2 * column + across, 0]
                        luma[2 * row + down, 2 * column + across] = (
                            11966 * pixel[0] + 40254 * pixel[1] + 4064 * pixel[2] + (33 << 15)
                        ) >> 16
                        r, g, b = r + pixel[0], g + pixel[1], b + pixel[2]
                blue[row, column] = (28784 * b - 6596 * r - 22188 * g + (257 << 17)) >> 18
                red[row, column] = (28784 * r - 26145 * g - 2639 * b + (257 << 17)) >> 18
