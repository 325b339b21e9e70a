"""Saves RGB frames in the ways that generators and editors do, and compares tracks with truth."""

from fractions import Fraction

import av
import numpy as np
from PIL import Image
from support import sketch

from samelaw.vision.track import track_video
from samelaw.world.scene_file import load_scene
from samelaw.world.trajectory import Trajectory, load_trajectory

COLOURS = ("orange", "green", "blue", "magenta")
FAST = {
    "libx264": {"preset": "veryfast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8"},
    "libsvtav1": {"preset": "12", "svtav1-params": "lp=1"},
}


def save(
    path,
    frames,
    fps=24,
    *,
    codec="libx264",
    pixels="yuv420p",
    crf=20,
    full_range=False,
    matrix="ITU709",
    times=None,
    rotation=0,
    audio=False,
    options=None,
    encoder=None,
):
    """Writes a video. `times` makes the rate variable, and `rotation` stores the frames turned."""
    with av.open(str(path), "w", options=options) as container:
        settings = (encoder or FAST[codec]) | {"crf": str(crf)}
        stream = container.add_stream(codec, rate=fps, options=settings)
        stream.cctx.pix_fmt, stream.cctx.thread_count = pixels, 1
        stream.cctx.color_range = 2 if full_range else 1
        stream.cctx.colorspace = 1 if matrix == "ITU709" else 6
        tick = Fraction(1, 90_000) if times is not None else 1 / Fraction(fps)
        stream.cctx.time_base = tick
        if rotation:
            stream.set_display_rotation(rotation)
        sound = container.add_stream("aac", rate=16_000, layout="mono") if audio else None
        for index, image in enumerate(frames):
            image = np.ascontiguousarray(np.rot90(image, -rotation // 90))
            if index == 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, "rgb24").reformat(
                format=pixels,
                dst_colorspace=matrix,
                dst_color_range="JPEG" if full_range else "MPEG",
            )
            frame.pts = index if times is None else round(times[index] / tick)
            frame.time_base = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:  # Half a second longer than the picture.
            silence = np.zeros((1, round(16_000 * (index / fps + 0.5))), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 16_000, 0
            container.mux([*sound.encode(samples), *sound.encode()])
    return path


def looped(source, times, path):
    """Writes a video that shows another so many times, without encoding it again."""
    with av.open(str(path), "w") as container:
        for number in range(times):
            with av.open(str(source)) as once:
                video = once.streams.video[0]
                if number == 0:
                    stream = container.add_stream_from_template(video)
                for packet in once.demux(video):
                    if packet.size:
                        packet.pts += number * video.duration
                        packet.dts += number * video.duration
                        packet.stream = stream
                        container.mux(packet)
    return path


def save_animation(path, frames, fps=24):
    """Writes a WebP or GIF as ComfyUI does, with each duration rounded down."""
    first, *rest = (Image.fromarray(image) for image in frames)
    settings = {"duration": int(1000 / fps), "quality": 85, "method": 0}
    first.save(path, save_all=True, append_images=rest, **settings)
    return path


def filmed(folder, scene, motion, style=sketch.PLAIN, *, crf=20, count=24, seed=0):
    """What the tracker makes of a sketch at 16 fps."""
    frames = sketch.frames(scene, motion, style, fps=16, count=count, seed=seed)
    return track_video(save(folder / "sketch.mp4", frames, 16, crf=crf), scene)


def through(*points):
    """Straight moves between (time, x, y) points."""
    times, xs, ys = np.array(points).T
    return lambda t: Trajectory(t, np.interp(t, times, xs), np.interp(t, times, ys))


def generated(published):
    """The name, scene, motion and duration of each real model's clip in the authors' data."""
    for path in sorted((published / "clips").glob("*/*.csv")):
        name = path.stem.rsplit("_s", 1)[0].removesuffix("_neutral")
        scene, real = load_scene(published / "scenes" / f"{name}.yaml"), load_trajectory(path)
        motion = through(*np.column_stack([real.t, real.x, real.y])[real.visible])
        yield f"{path.parent.name} {path.stem}", scene, motion, min(real.t[-1], 5)


def coloured(scene, colour):
    return scene.model_copy(update={"ball": scene.ball.model_copy(update={"colour": colour})})


def errors_mm(observation, motion):
    """The distance from the truth in each frame, NaN where no ball was reported."""
    seen = observation.trajectory
    true = motion(seen.t)
    return 1000 * np.hypot(seen.x - true.x, seen.y - true.y)


def rms_mm(observation, motion):
    return float(np.sqrt(np.nanmean(errors_mm(observation, motion) ** 2)))
