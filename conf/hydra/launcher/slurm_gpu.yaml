# Generation, with one GPU a job.
defaults: [slurm_cpu]

gpus_per_node: 1
mem_gb: ${oc.select:model.backends.${oc.select:backend.name,none}.limits.host_memory_gb,96}
timeout_min: 480
