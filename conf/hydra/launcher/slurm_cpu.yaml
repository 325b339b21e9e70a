# First frames, controls and measurement. Add your cluster's with hydra.launcher.partition=NAME.
defaults: [submitit_slurm]

cpus_per_task: 8
mem_gb: 16
timeout_min: 120
max_num_timeout: 10   # A job that runs out of time is queued again, and goes on where it was.
