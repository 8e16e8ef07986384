"""The parts of `launch.py`. Standard library only."""
