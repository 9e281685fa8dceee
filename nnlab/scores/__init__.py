"""How good predictions are: metrics, calibration, intervals and tests. It knows no files."""
