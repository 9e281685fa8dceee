"""Run folders: scores, the files of a run, and reports."""
