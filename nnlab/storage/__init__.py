"""Run folders and their files, in every released format."""
