// Plays one video with its tracked and its physical motion drawn over it, and their speeds below.
"use strict";

const byId = (id) => document.getElementById(id);

class Player {
  constructor({ unit, rate, colours }, onFailure) {
    Object.assign(this, { unit, rate, colours, frame: 0, playing: false });
    this.video = document.querySelector("video");
    this.video.onerror = () => { this.drop(); onFailure(); };
    byId("play").onclick = () => this.setPlaying(!this.playing);
    byId("overlay").onclick = byId("play").onclick;
    byId("seek").oninput = (event) => this.seek(Number(event.target.value));
    byId("options").onchange = () => this.setPlaying(this.playing);
    addEventListener("resize", () => this.clip && this.draw());
    const onFrame = (_, { mediaTime }) => {
      if (this.filmed && this.playing) this.show(this.nearest(this.clip.stamps, mediaTime));
      this.video.requestVideoFrameCallback(onFrame);
    };
    this.video.requestVideoFrameCallback(onFrame);
  }

  open(clip, scene) {
    Object.assign(this, { clip, scene, playing: false });
    this.track = clip.track ?? { t: clip.stamps ?? [0], x: [], y: [], speed: [] };
    byId("stage").style.aspectRatio = clip.size.join("/");
    byId("seek").max = this.track.t.length - 1;
    byId("paced").disabled = !clip.pace;
    this.filmed = Boolean(clip.file);
    this.frame = 0;
    if (this.filmed) this.video.src = clip.file;
    else this.drop();
    this.video.hidden = !this.filmed;
    this.setPlaying(false);
  }

  // Goes on without the file, on a drawing of the scene.
  drop() {
    this.filmed = false;
    this.video.hidden = true;
    this.video.removeAttribute("src");
    this.video.load();
    this.setPlaying(this.playing);
  }

  nearest(times, seconds) {
    const after = times.findIndex((time) => time * this.unit >= seconds);
    if (after <= 0) return after < 0 ? times.length - 1 : 0;
    return after - ((times[after] + times[after - 1]) * this.unit > 2 * seconds);
  }

  setPlaying(playing) {
    this.playing = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
    const pace = byId("slow").checked ? 0.25 : 1;
    cancelAnimationFrame(this.ticking);
    if (this.filmed) {
      this.video.playbackRate = pace;
      if (playing) this.video.play().catch(() => {});  // Rejected when another clip is opened.
      else this.rest();
    } else if (playing) {
      const { t } = this.track, began = performance.now(), from = t[this.frame] * this.unit;
      const tick = () => {
        const time = from + pace * (performance.now() - began) / 1000;
        this.show(this.nearest(t, time % (t.at(-1) * this.unit + 0.05)));
        this.ticking = requestAnimationFrame(tick);
      };
      tick();
    }
    this.show(this.frame);
  }

  // Stops the video inside the current frame, which a time on its very edge can miss.
  rest() {
    const { stamps } = this.clip;
    this.video.pause();
    this.video.currentTime = stamps[Math.min(this.frame, stamps.length - 1)] * this.unit + 0.002;
  }

  seek(frame) {
    this.frame = frame;
    this.setPlaying(false);
  }

  show(frame) {
    this.frame = Math.min(frame, this.track.t.length - 1);
    byId("seek").value = this.frame;
    byId("clock").value = `frame ${this.frame} · ${this.time.toFixed(2)} s`;
    this.draw();
  }

  get time() { return this.track.t[this.frame] * this.unit; }

  // The physical motion's clock: video time = offset + tempo × physical time.
  get clock() {
    if (!byId("paced").checked || !this.clip.pace) return { tempo: 1, offset: 0 };
    const [tempo, firstMotion] = this.clip.pace;
    return { tempo, offset: firstMotion - tempo * this.scene.firstMotion };
  }

  // A series of the physical motion at a time of the video, in metres or metres a second.
  physical(name, time) {
    const values = this.scene[name], { tempo, offset } = this.clock;
    const place = Math.max(0, Math.min((time - offset) / tempo * this.rate, values.length - 1.001));
    const before = Math.floor(place);
    return (values[before] + (place - before) * (values[before + 1] - values[before])) * this.unit;
  }

  draw() {
    this.drawStage(new Pen(byId("overlay")));
    this.drawSpeed(new Pen(byId("speed")));
  }

  drawStage(pen) {
    const { clip, scene, track, colours, unit, time } = this;
    const warp = (clip.views.findLast(([from]) => from <= this.frame) ?? clip.views[0])[1];
    const through = (matrix, vector) => matrix.map((row) => row.reduce((sum, weight, n) => sum + weight * vector[n], 0));
    const at = (x, y) => {
      const [u, v, w] = through(warp, through(scene.plane, [x, y, 1]));
      return [u / w * pen.width / clip.size[0], v / w * pen.height / clip.size[1]];
    };
    const counted = ([x, y]) => at(x * unit, y * unit);
    const box = (left, right, bottom, top) => [at(left, bottom), at(right, bottom), at(right, top), at(left, top)];
    const radius = at(0.6 + scene.radius, 0.3)[0] - at(0.6, 0.3)[0];
    const weight = Math.max(1, pen.width / 560);
    if (!this.filmed) {
      pen.fill(box(0, scene.board[0], 0, scene.board[1]), colours.board);
      for (const [, shapes] of scene.parts) for (const shape of shapes) pen.fill(shape.map(counted), colours.part, 0.55);
    }
    const ball = counted([track.x[this.frame], track.y[this.frame]]);
    if (!this.filmed) pen.disc(ball, radius, colours.tracked);
    if (!byId("marks").checked) return;

    const [left, right, bottom, top] = ["left", "right", "bottom", "top"].map((side) => this.physical(side, time));
    pen.rounded(box(left, right, bottom, top), radius, colours.band, 0.3);
    pen.line([at(0, scene.release), at(scene.board[0], scene.release)], colours.release, weight, [7, 5]);
    pen.line(scene.x.map((x, n) => counted([x, scene.y[n]])), colours.physics, weight, [4, 4]);
    const path = track.x.map((x, n) => counted([x, track.y[n]]));
    pen.line(path, colours.tracked, weight, [], 0.4);
    pen.line(path.slice(0, this.frame + 1), colours.tracked, 1.4 * weight);
    for (const [, ...place] of scene.contacts) pen.cross(counted(place), 3 * weight, colours.physics, weight);
    for (const [, ...place] of clip.contacts ?? []) pen.cross(counted(place), 4 * weight, colours.tracked, 1.4 * weight);
    pen.ring(at(this.physical("x", time), this.physical("y", time)), radius, colours.physics, weight);
    pen.ring(ball, radius + weight, colours.tracked, weight);

    for (const { part } of clip.flags.filter((flag) => flag.frame <= this.frame)) {
      const shapes = new Map(scene.parts).get(part)?.map((shape) => shape.map(counted));
      const lastSeen = path.slice(0, this.frame + 1).findLast(([x]) => Number.isFinite(x));
      if (part === "ball" && lastSeen) pen.ring(lastSeen, 1.6 * radius, colours.flag, 1.6 * weight);
      else for (const shape of shapes ?? [box(0, scene.board[0], 0, scene.board[1])]) pen.line([...shape, shape[0]], colours.flag, 1.6 * weight);
    }
  }

  drawSpeed(pen) {
    const { track, colours, unit } = this, { tempo, offset } = this.clock;
    const length = track.t.at(-1) * unit || 1;
    const times = Array.from({ length: 601 }, (_, n) => n * length / 600);
    const series = (name) => times.map((time) => [time, this.physical(name, time) / tempo]);
    const fastest = series("fastest"), law = Math.max(...fastest.map(([, speed]) => speed), 0.05);
    const own = Math.max(0, ...track.speed.filter(Number.isFinite)) * unit;
    const most = 1.08 * Math.max(law, Math.min(own, 3 * law));
    const at = ([time, speed]) => [54 + time / length * (pen.width - 74), (pen.height - 20) - Math.min(speed / most, 1) * (pen.height - 28)];
    const step = (span) => [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10].find((each) => each >= span) ?? span;
    for (let speed = 0; speed < most; speed += step(most / 4)) {
      pen.line([at([0, speed]), at([length, speed])], colours.part, 1, [], 0.15);
      pen.text(`${Number(speed.toFixed(2))} m/s`, 48, at([0, speed])[1] + 4, colours.part, "right");
    }
    for (let time = 0; time <= length; time += step(length / 8)) pen.text(`${Number(time.toFixed(2))} s`, at([time, 0])[0], pen.height - 5, colours.part, "center");
    pen.fill([...series("slowest"), ...fastest.reverse()].map(at), colours.band, 0.3);
    pen.line(series("speed").map(at), colours.physics, 1.2, [4, 3]);
    pen.line(track.speed.map((speed, n) => at([track.t[n] * unit, speed * unit])), colours.tracked, 1.8);
    for (const [time] of this.scene.contacts) if (offset + tempo * time * unit <= length) pen.cross(at([offset + tempo * time * unit, 0]), 3, colours.physics, 1.2);
    for (const [time] of this.clip.contacts ?? []) pen.cross(at([time * unit, 0]), 4, colours.tracked, 1.8);
    const upright = (time, colour) => pen.line([at([time, 0]), at([time, most])], colour, 1.5);
    for (const { frame } of this.clip.flags) upright(track.t[frame] * unit, colours.flag);
    upright(this.time, colours.part);
  }
}

// A cleared canvas, in CSS pixels. A point that is not finite breaks a line and draws nothing.
class Pen {
  constructor(canvas) {
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, this.height * devicePixelRatio];
    this.context = canvas.getContext("2d");
    this.context.scale(devicePixelRatio, devicePixelRatio);
  }

  begin(colour, alpha = 1, lineWidth = 1, dashes = []) {
    Object.assign(this.context, { strokeStyle: colour, fillStyle: colour, globalAlpha: alpha, lineWidth, lineJoin: "round" });
    this.context.setLineDash(dashes);
    this.context.beginPath();
    return this.context;
  }

  trace(points) {
    points.forEach(([x, y], n) => this.context[Number.isFinite(points[n - 1]?.[1]) ? "lineTo" : "moveTo"](x, y));
    return this.context;
  }

  line(points, colour, width, dashes = [], alpha = 1) { this.begin(colour, alpha, width, dashes); this.trace(points).stroke(); }

  fill(points, colour, alpha = 1) { this.begin(colour, alpha); this.trace(points).fill(); }

  rounded([[left, bottom], , [right, top]], radius, colour, alpha) {
    this.begin(colour, alpha).roundRect(left - radius, top - radius, right - left + 2 * radius, bottom - top + 2 * radius, Math.abs(radius));
    this.context.fill();
  }

  ring([x, y], radius, colour, width) { this.begin(colour, 1, width).arc(x, y, Math.abs(radius), 0, 2 * Math.PI); this.context.stroke(); }

  disc([x, y], radius, colour) { this.begin(colour).arc(x, y, Math.abs(radius), 0, 2 * Math.PI); this.context.fill(); }

  cross([x, y], size, colour, width) {
    for (const slope of [1, -1]) this.line([[x - size, y - slope * size], [x + size, y + slope * size]], colour, width);
  }

  text(words, x, y, colour, textAlign) { Object.assign(this.begin(colour), { font: "11px sans-serif", textAlign }).fillText(words, x, y); }
}
