"""The parts of validation/speed.py."""
