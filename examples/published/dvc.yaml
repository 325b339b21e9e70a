# conf/ defines things and params.yaml selects them. The fingerprints stand for the code, the
# composed configuration and outside files, so that each stage reruns only for what concerns it.
# The digests stand for folders of many files, which DVC would otherwise walk twice.
# These are the stages of every study, after `import_page`.
stages:
  import_page:
    cmd: python import_page.py
    deps: [import_page.py, scenes, page/data/manifest.json, page/media]
    outs:
      - data/page: {cache: false}
      - conf/prompt/published.yaml: {cache: false}
  fingerprint:
    cmd: samelaw stage fingerprint
    always_changed: true
    deps: [data/page, conf/prompt/published.yaml]
    outs:
      - data/fingerprints: {cache: false}
  scenes:
    cmd: samelaw stage scenes
    params: [{params.yaml: null}]  # Whole, so that any setting may be left out.
    deps: [data/fingerprints/scenes]
    outs: [data/scenes, data/cases]
  frames:
    cmd: samelaw stage frames
    deps: [data/cases, data/fingerprints/frames]
    outs:
      - data/frames: {persist: true}
  plan:
    cmd: samelaw stage plan
    deps: [data/cases, data/frames/index.json, data/fingerprints/plan]
    outs: [data/plans]
  generate:
    foreach: ${subjects}
    do:
      cmd: samelaw stage generate ${item}
      deps: ["data/plans/${item}.json"]
      outs:
        - data/videos/${item}: {persist: true}
        - data/digests/videos/${item}
        - ledger/${item}.txt: {persist: true, cache: false}
  track:
    foreach: ${subjects}
    do:
      cmd: samelaw stage track ${item}
      deps: ["data/plans/${item}.json", "data/digests/videos/${item}", data/fingerprints/track]
      outs:
        - data/tracks/${item}: {persist: true}
        - data/digests/tracks/${item}
  read:
    cmd: samelaw stage read
    params: [subjects]
    deps: [data/plans, data/digests/tracks, data/fingerprints/read]
    outs: [data/readings]
  report:
    cmd: samelaw stage report
    deps: [data/readings, data/fingerprints/report]
    outs: [data/report]
    metrics:
      - data/metrics.json: {cache: false}
plots:
  - Gain: &bars {template: bar_horizontal, x: gain, y: {data/report/tables/plots.csv: subject}}
  - Phase in degrees: {<<: *bars, x: phase}
  - Trend ratio: {<<: *bars, x: trend}
  - Restitution: {<<: *bars, x: restitution}
  - Share with the right contact order: {<<: *bars, x: order}
  - Height ratio: {<<: *bars, x: height}
  - Share in the tray under the neutral prompt: {<<: *bars, x: tray_neutral}
  - Stretch with clip length: {<<: *bars, x: gamma}
  - Tempo on tracks: {<<: *bars, x: tempo}
  - Tempo on the launch ramp: {<<: *bars, x: launch_tempo}
