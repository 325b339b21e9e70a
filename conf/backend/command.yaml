# A program of your own, run once for each video.
name: command
_target_: samelaw.models.own.Command
argv: null          # Such as [python, sample.py, "{image}", "{prompt}", "{seed}", "{out}"].
revision: null      # Required. Change it whenever the model changes.
weights: null       # Files and folders whose bytes also stand for the model.
timeout: null       # Seconds for one video.
