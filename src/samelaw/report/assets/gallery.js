// The list of videos and its filters, which live in the address so that any cell can link to them.
// Users' text enters the page only as text nodes.
"use strict";

const PAGE = 100;
const loading = new Map(), waiting = new Map();

function receive(name, value) { waiting.get(name)(value); }

function load(name) {
  if (!loading.has(name)) {
    loading.set(name, new Promise((resolve) => waiting.set(name, resolve)));
    const onerror = () => { byId("count").textContent = `data/${name}.js is missing. Unpack the whole report folder.`; };
    document.head.append(make("script", { src: `data/${name}.js`, onerror }));
  }
  return loading.get(name);
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const spoken = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

class Gallery {
  constructor(index) {
    this.index = index;
    index.videos.forEach((video, number) => { video.number = number; });
    this.models = new Map(index.models.map(([name, label, colour]) => [name, { label, colour }]));
    this.readings = new Map(index.readings.map(([name, label, meaning]) => [name, { label, meaning }]));
    for (const name of ["experiments", "cells", "statuses", "flags"]) this[name] = new Map(index[name]);
    for (const [name, colour] of Object.entries(index.colours)) byId("legend").style.setProperty(`--${name}`, colour);
    this.player = new Player(index, () => byId("status").append("\nThe video's file is not in this copy of the report, or this browser cannot play it. This is the tracked motion on a drawing."));
    byId("filters").onchange = () => {
      location.hash = new URLSearchParams([...new FormData(byId("filters"))].filter(([, value]) => value));
    };
    byId("more").onclick = () => this.listMore();
    addEventListener("hashchange", () => this.filter());
    this.filter();
  }

  // Fills a menu with [value, label] pairs, and returns the choice, or "" if it is not on offer.
  offer(name, options, wanted, none = "All") {
    const menu = byId("filters").elements[name];
    menu.replaceChildren(...[["", none], ...options].map(([value, label]) => make("option", { value }, label)));
    menu.value = options.some(([value]) => value === wanted.get(name)) ? wanted.get(name) : "";
    return menu.value;
  }

  filter() {
    const wanted = new URLSearchParams(location.hash.slice(1)), every = this.index.videos;
    const distinct = (videos, of) => [...new Set(videos.flatMap(of))].filter(Boolean);
    const marks = (video) => [video.status, ...video.flags, ...(video.flags.length ? ["flagged"] : [])];
    const model = this.offer("model", [...this.models].map(([name, { label }]) => [name, label]), wanted);
    const experiment = this.offer("experiment", [...this.experiments], wanted);
    const within = every.filter((video) => video.experiment === experiment);
    const cell = this.offer("cell", distinct(within, (video) => video.cells).map((name) => [name, this.cells.get(name) ?? name]), wanted);
    const arm = this.offer("arm", distinct(within, (video) => video.arm).map((name) => [name, name]), wanted);
    const present = distinct(every, marks);
    const kinds = [...this.statuses.keys(), "flagged", ...this.flags.keys()].filter((name) => present.includes(name));
    const flag = this.offer("flag", kinds.map((name) => [name, this.flags.has(name) ? `Flag: ${name.replaceAll("_", " ")}` : spoken(name)]), wanted);
    const labels = [...this.readings].map(([name, { label }]) => [name, label]).sort((a, b) => a[1].localeCompare(b[1]));
    this.reading = this.offer("reading", labels, wanted, "None");

    const seen = new Set();  // Experiments share videos, and each is listed once.
    this.matches = every.filter((video) => (!model || video.model === model) && (!experiment || video.experiment === experiment)
      && (!cell || video.cells.includes(cell)) && (!arm || video.arm === arm) && (!flag || marks(video).includes(flag))
      && (experiment || seen.size < seen.add(`${video.model}\n${video.key}`).size));
    const count = this.matches.length;
    byId("count").textContent = count ? `${count.toLocaleString("en")} video${count === 1 ? "" : "s"}` : "No video matches these filters.";
    byId("list").replaceChildren();
    this.listMore();
    this.current = null;
    if (count) return this.open(this.matches.find((video) => video.label === wanted.get("video")) ?? this.matches[0]);
    byId("player").hidden = true;
    if (this.player.clip) this.player.setPlaying(false);
  }

  async details({ number }) {
    return (await load(`videos${Math.floor(number / this.index.perFile)}`))[number % this.index.perFile];
  }

  listMore() {
    const list = byId("list"), start = list.children.length, { reading } = this;
    for (const video of this.matches.slice(start, start + PAGE)) {
      const { label, colour } = this.models.get(video.model), value = make("strong", {});
      const isSound = video.status === "intact" || video.status === "trajectory";
      video.button = make("button", { type: "button", onclick: () => this.open(video, true) },
        make("span", {}, video.label), value,
        make("small", {}, label + (video.arm ? ` · ${video.arm}` : "")),
        make("small", { className: isSound ? "" : "flagged" }, video.status));
      video.button.style.setProperty("--model", colour);
      list.append(make("li", {}, video.button));
      if (reading) this.details(video).then((clip) => { value.textContent = clip.values?.find(([name]) => name === reading)?.[1] ?? "–"; });
    }
    byId("more").hidden = list.children.length >= this.matches.length;
  }

  async open(video, play = false) {
    this.current?.button?.removeAttribute("aria-current");
    this.current = video;
    video.button?.setAttribute("aria-current", "true");
    const clip = await this.details(video), scene = await load(`scene${clip.scene}`);
    if (this.current !== video) return;
    const labelOf = (name) => this.readings.get(name).label;
    const absent = clip.filmed && !clip.file ? ["The video's file is not in this report. This is the tracked motion on a drawing."] : [];
    byId("player").hidden = false;
    byId("title").replaceChildren(video.label, make("small", {}, `${this.models.get(video.model).label} · ${this.experiments.get(video.experiment)}`));
    byId("status").textContent = [this.statuses.get(video.status), ...clip.notes, ...absent].join("\n");
    byId("flags").replaceChildren(...clip.flags.map(({ kind, part, frame, detail }) => make("li", {},
      make("button", { type: "button", title: this.flags.get(kind), onclick: () => this.player.seek(frame) },
        make("strong", {}, `${spoken(kind)}: ${part}, from frame ${frame}. `), `${spoken(detail)}. `, make("u", {}, "Show")))));
    byId("values").replaceChildren(...(clip.values ?? []).map(([name, value, interval]) => make("div",
      { className: name === this.reading ? "chosen" : "", title: this.readings.get(name).meaning },
      make("dt", {}, labelOf(name)), make("dd", {}, value, make("small", {}, interval)))));
    byId("reasons").replaceChildren(...(clip.reasons ?? []).map(([reason, names]) => {
      const labels = names.filter((name) => !/_(low|high)$/.test(name) || !names.includes(name.replace(/_[a-z]+$/, ""))).map(labelOf);
      const listed = labels.length > 4 ? `${labels.slice(0, 3).join("; ")} and ${labels.length - 3} more` : labels.join("; ");
      return make("li", {}, `No value for ${listed}: ${reason}.`);
    }));
    byId("prompt").textContent = clip.prompt;
    for (const id of ["stage", "speed", "controls", "options", "legend"]) byId(id).hidden = !clip.track && !clip.file;
    this.player.open(clip, scene);
    if (clip.flags.length && !play) this.player.seek(clip.flags[0].frame);
    if (!play) return;
    this.player.setPlaying(true);
    const address = new URLSearchParams(location.hash.slice(1));
    address.set("video", video.label);
    history.replaceState(null, "", `#${address}`);
  }
}

load("index").then((index) => new Gallery(index));
