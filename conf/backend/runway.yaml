# Runway's API, with RUNWAYML_API_SECRET.
defaults: [hosted, _self_]
name: runway
_target_: samelaw.models.runway.Runway
durations: null     # Required: the model's lengths in seconds. A clip is planned at the nearest.
inputs: null        # Which of ratio, seed and negativePrompt the model takes; [ratio].
