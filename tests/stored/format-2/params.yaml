subjects: [kept]
experiments: [ramps]
overrides: [render=draft, duration=1.5, scenes.folder=scenes, 'model.canvas=[416,240]']
