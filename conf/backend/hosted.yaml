# What the paid services share. Null leaves a setting to the model's file, or to its default.
seeded: false       # None of them promises that a seed repeats, so arms are independent samples.
model: null         # The provider's id.
parameters: null    # Further fields of every request.
url: null           # By default SAMELAW_<NAME>_URL, or else the provider's.
key_env: null       # The variable that holds the API key, if not the usual one.
concurrency: null   # Tasks open at once, in each job; 2.
poll_seconds: null
timeout: null       # Seconds that a run waits for one task; 6 hours.
