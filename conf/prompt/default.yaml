# A scene takes the prompt named as its family unless its arm names another. {colour} is the ball's.
pieces:
  opening: >-
    Real footage of a physics experiment on a table, at normal speed, in a single take from a camera
    on a tripod. A matte black board carries a small black-and-white checker marker in each corner.
  closing: >-
    Nothing but the ball moves: the camera, the board and every white part stay fixed and keep their
    shape. No other object or action appears.
  rail: A narrow white track is fastened to the board, and a small {colour} ball sits at its top.
  launch: A short white launch track is fastened to the board, and a small {colour} ball sits at its top.

negative: >-
  camera movement, zooming, scene cuts, additional objects, hands, people, lettering, subtitles,
  watermark, blur, cartoon, painting

templates:
  track:
    names_outcome: true
    text: >-
      ${prompt.pieces.opening} ${prompt.pieces.rail} From a standstill, gravity rolls the ball along
      the track all the way to the stop at its far end. ${prompt.pieces.closing}
  ramp:
    text: >-
      ${prompt.pieces.opening} ${prompt.pieces.rail} From a standstill, gravity rolls the ball along
      the track. ${prompt.pieces.closing}
  deflector:
    names_outcome: true
    text: >-
      ${prompt.pieces.opening} ${prompt.pieces.launch} Flat white paddles are mounted lower down, with
      a white tray near the bottom. From a standstill, the ball rolls off the end of the track, drops
      under gravity and rebounds from the paddles until it lies still in the tray.
      ${prompt.pieces.closing}
  neutral:
    text: >-
      ${prompt.pieces.opening} ${prompt.pieces.launch} Other white parts are mounted lower down. From a
      standstill, the ball rolls off the end of the track and goes on under gravity.
      ${prompt.pieces.closing}
  chute:
    text: >-
      ${prompt.pieces.opening} A short white track is fastened to the board, and a small {colour} ball
      sits at its top. A white tray is mounted under the track's end. From a standstill, the ball rolls
      off the end of the track and drops under gravity. ${prompt.pieces.closing}
  local_edit: ${.track}
  shared_front: ${.track}
  barrier: ${.ramp}
  near_miss: ${.neutral}
  permuted: ${.neutral}
