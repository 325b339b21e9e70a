prompt_pairs:
  families: [deflector]
  select:
    levels: [regular, irregular]
  reference: named
  arms:
    named: {}
    neutral: {prompt: neutral}
  analyses: [prompt_pairs]
