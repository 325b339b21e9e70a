# A ComfyUI server. Null leaves a setting to the model's file, or to its default.
name: comfyui
_target_: samelaw.models.comfyui.ComfyUI
workflow: null      # The file that ComfyUI's Export (API) writes.
template: null      # Whose bindings to use: the name of a stock template.
bindings: null      # Your own, or corrections, such as {image: 12.image}.
weights: null       # The server's model files, if they can be seen from here.
revision: null      # Change it when the server's model files change.
url: null           # By default SAMELAW_COMFYUI_URL, or else http://127.0.0.1:8188.
key_env: null       # The variable with a bearer token, for a server behind a proxy.
concurrency: null   # Jobs queued at once; 2.
poll_seconds: null
timeout: null       # Seconds that a run waits for one job; 6 hours.
