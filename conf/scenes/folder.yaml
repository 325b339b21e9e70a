# The scene files in a folder: scenes=folder scenes.folder=FOLDER
folder: ???
