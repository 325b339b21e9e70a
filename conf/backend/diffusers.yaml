# A pipeline of Diffusers, in this process. Null leaves a setting to the model's file.
# docs/diffusers.md explains these and the rarer ones.
name: diffusers
_target_: samelaw.models.diffusers.backend.DiffusersBackend
pipeline: null      # The class, such as WanImageToVideoPipeline.
repo: null          # On the Hub, with the commit in `revision`.
revision: null
checkpoint: null    # A local folder, in place of both.
dtype: null
device: null        # By default the accelerator that Torch finds.
offload: null       # none, model (the default) or sequential
