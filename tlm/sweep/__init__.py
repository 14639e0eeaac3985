"""Many params files at once: what is left to do, what it will cost, and doing it on Dask."""
