default_key: [seed=0]
fresh_key: [seed=0, scenes.key=fresh]
