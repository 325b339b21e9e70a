# Built scenes, as `samelaw photo` writes them: scenes=folder scenes.folder=FOLDER
photographs:
  families: [track, deflector]
  reference: twin
  arms:
    twin: {}
    photo: {first_frame: photograph}
  analyses: [photographs]
