# Any image-to-video endpoint on fal's queue, with FAL_KEY.
defaults: [hosted, _self_]
name: fal
_target_: samelaw.models.hosted.Fal
fields: null        # The endpoint's names for image, prompt, negative_prompt, seed and duration.
durations: null     # The lengths that it offers, as it spells them; ["5"].
