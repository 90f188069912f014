"""Jobs too large for memory: tasks over pieces on disk, run in this process or on a Dask cluster."""
