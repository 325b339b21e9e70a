# A vLLM-Omni or SGLang server, through /v1/videos. Null leaves a setting to the model's file.
name: videos_api
_target_: samelaw.models.videos_api.VideosApi
model: null         # The name that the server lists at /v1/models.
revision: null      # Required. Change it whenever the server's weights or options change.
parameters: null    # Further form fields of every request.
url: null           # By default SAMELAW_VIDEOS_API_URL, or else http://127.0.0.1:8000.
key_env: null       # The variable with the server's API key, if it has one.
concurrency: null   # Jobs queued at once; 2.
poll_seconds: null
timeout: null       # Seconds that a run waits for one job; 6 hours.
