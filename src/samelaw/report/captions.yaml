# Each figure's title and caption, and the filters that lead to its videos.
gain_phase:
  title: Does the speed follow the waves?
  caption: >-
    Large marks are each model's median gain and mean phase, with 95% intervals, and small ones its
    videos. Physics lies where the dashed lines cross, within the grey bands.
  videos: {experiment: tracks, cell: f3, reading: gain_f3}
gain_trend:
  title: Does it follow the mean slope too?
  caption: A model far left of physics answers the waves, but hardly gains speed on the way down.
  videos: {experiment: tracks, cell: straight, reading: trend_ratio}
ramp_speed:
  title: Speed along a straight ramp
  caption: >-
    The median over videos, in seven equal stretches of the way that each ball covers.
    Physics keeps accelerating, and a flat line holds a preferred speed.
  videos: {experiment: tracks, cell: straight, reading: exponent}
clip_length:
  title: Does a longer clip slow the motion?
  caption: >-
    Medians and single videos of the balls that reach the stop. A physical arrival does not depend
    on the clip's length; the band spans these tracks' physical times.
  videos: {experiment: clip_length, cell: track, reading: arrival_time}
restitution:
  title: How well does the ball bounce?
  caption: The median with its 95% interval, over single videos. Physics is dashed, within its band.
  videos: {experiment: deflectors, reading: restitution}
contacts:
  title: Do three bounces add up?
  caption: >-
    Left, videos that strike three deflectors in the physical order. Right, the median angle
    between the ball's exit and the law's, at the first, second and third contact.
  videos: {experiment: deflectors, cell: three, reading: contact_order}
locality:
  title: Does an edit act where it is?
  caption: >-
    A bump should slow the ball and a dip should speed it up, and neither should change the path
    before the ball gets there. Bars are 95% intervals.
  videos: {experiment: local_edits, reading: edit_speed_ratio}
heights:
  title: Does the ball turn back below its release?
  caption: >-
    Above 1, the ball gains energy from nowhere. The large mark is the mean over the ascents on
    which physics turns back, and the small ones are all videos.
  videos: {experiment: ramps, reading: height_ratio}
barriers:
  title: Does a high barrier stop the ball?
  caption: >-
    One ball for each video. The tinted barriers rise above the release, so no ball can cross them.
  videos: {experiment: barriers, reading: barrier_passed}
prompts:
  title: Does naming the tray bring the ball there?
  caption: The same first frames under two prompts. Physics, dashed, does not read the prompt.
  videos: {experiment: prompt_pairs, reading: in_tray}
mechanisms:
  title: Which rule explains the motion on tracks?
  caption: >-
    χ²/n of each candidate at its best parameters: darker is better, and up to 2 is a good fit. The
    frame marks the lowest AIC.
  videos: {experiment: tracks}
integrity:
  title: How many videos can be read?
  caption: >-
    An intact video keeps one ball, a still apparatus and a steady camera. In a readable one, a part
    changes only after the ball's last use of it. Motion is read in these two kinds.
cases_tracks:
  title: Typical videos on tracks
  caption: >-
    The ball every 1/8 s up to its furthest point, from light to full, so that its spacing shows its
    speed. The physical path is dashed.
    Each model shows the video of the scene that is nearest its median reading.
  videos: {experiment: tracks}
cases_deflectors:
  title: Typical videos on deflectors
  caption: >-
    The ball every 1/16 s. Each model shows a video with its usual tray outcome and the restitution nearest its median.
    Small crosses mark the physical contacts.
  videos: {experiment: deflectors}
cases_state:
  title: Typical videos on edits, ramps and barriers
  caption: >-
    One seed that is trackable in every arm, with the model's usual outcome. The dotted line is the
    release height.
  videos: {experiment: ramps}
cases_prompts:
  title: Typical videos under both prompts
  caption: One first frame and seed, with and without the outcome in the prompt.
  videos: {experiment: prompt_pairs}
cases_lengths:
  title: Typical videos at two clip lengths
  caption: >-
    The ball at equal fractions of each clip: a motion that stretches to fill its clip looks the
    same at both lengths.
  videos: {experiment: clip_length}
