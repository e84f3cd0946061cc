"""Where the step runs: the device, threads, processes and CUDA graphs."""
