"""What every job runs on: arrays, threads, memory, disk and a cluster."""
