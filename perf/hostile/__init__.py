"""Seeded simulations with a known truth, and real series, that try to make varimap mislead.

Each module has `CASES`: functions of the number of trials, which yield a `Figure` for each thing
measured. `perf/calibration.py` prints them all, and the tests run those marked `quick`.
"""
