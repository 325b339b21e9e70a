"""What generators do to a picture, all within the limits of the integrity rule."""

from dataclasses import replace

import numpy as np
from support.sketch import Style

# Each is a style and the quality (CRF) at which it is saved.
DISTORTIONS = {
    "plain": (Style(), 20),
    "side light": (Style(light=(-0.9, 0.2, 0.35), ambient=0.06, gloss=0.9), 20),
    "flat light": (Style(ambient=1.0, gloss=0.0, board=55), 20),
    "dim and warm": (Style(board=14, white=170, tint=(0.85, 0.76, 0.64)), 20),
    "uneven light": (Style(board=60, falloff=0.6), 20),
    "hue drift": (Style(hue_deg=25), 20),
    "hue drift back": (Style(hue_deg=-25), 20),
    "darkening": (Style(exposure=0.55), 20),
    "brightening": (Style(exposure=1.4), 20),
    "flicker": (Style(flicker=0.2), 20),
    "heavy compression": (Style(), 35),
    "soft and noisy": (Style(softness=1.4, noise=4), 26),
    "long streaks": (Style(shutter=1 / 48), 20),
    "streaks of coded values": (Style(shutter=1 / 48, blur_gamma=1.0), 20),
    "deformed ball": (Style(squash=1.3), 20),
    "dented ball": (Style(lumps=0.05, swell=1.1), 20),
    "hidden marker": (Style(hidden_markers=(5,)), 20),
    "hidden corner": (Style(hidden_markers=(0, 1), pan=(3, 2)), 20),
    "pan": (Style(pan=(6, -4)), 20),
    "zoom": (Style(zoom=1.017), 20),
    "roll": (Style(roll_deg=1.0), 20),
    "shake": (Style(shake=2.5), 20),
    "everything": (
        Style(
            light=(-0.4, 0.8, 0.45),
            shutter=1 / 100,
            softness=0.9,
            squash=1.12,
            hue_deg=10,
            exposure=0.8,
            flicker=0.06,
            pan=(2, 2),
            zoom=1.005,
            roll_deg=0.2,
        ),
        28,
    ),
}


def mixture(random):
    """A style and quality with about four distortions at once, each of a random strength."""

    def between(low, high):
        return float(random.uniform(low, high))

    side = between(0, 2 * np.pi)
    choices = [
        {"light": (np.cos(side), np.sin(side), between(0.4, 1.5)), "ambient": between(0.08, 0.6)},
        {"board": int(between(12, 60)), "white": int(between(170, 240)), "gloss": between(0, 1)},
        {"tint": tuple(random.uniform(0.8, 1, 3)), "falloff": between(0, 0.5)},
        {"hue_deg": between(-25, 25)},
        {"exposure": between(0.6, 1.3)},
        {"flicker": between(0, 0.15)},
        {"softness": between(0.4, 1.2), "noise": between(0, 4)},
        {"shutter": between(1 / 240, 1 / 48), "blur_gamma": between(1, 2.2)},
        {"squash": between(1, 1.3), "lumps": between(0, 0.04), "swell": between(0.92, 1.12)},
        {"hidden_markers": (int(random.integers(8)),)},
        {"pan": tuple(random.uniform(-2, 2, 2)), "zoom": between(0.994, 1.006)},
        {"roll_deg": between(-0.3, 0.3)},
    ]
    style = Style()
    for changes in choices:
        if random.random() < 1 / 3:
            style = replace(style, **changes)
    return style, int(between(18, 31))


# Beyond what the tracker promises to measure. It may flag these instead.
EXCESSES = {
    "ruinous compression": (Style(), 44),
    "flattened ball": (Style(squash=2.2), 20),
    "lumpy ball": (Style(lumps=0.15), 20),
    "shrinking ball": (Style(swell=0.7), 20),
    "swelling ball": (Style(swell=1.5), 20),
    "out of focus": (Style(softness=2.5), 23),
    "back light": (Style(light=(0.6, 0.6, -0.1), ambient=0.04), 20),
    "another hue": (Style(hue_deg=90), 20),
}
