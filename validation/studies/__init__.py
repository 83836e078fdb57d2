"""The parts of slides_study.py and report_study.py."""
