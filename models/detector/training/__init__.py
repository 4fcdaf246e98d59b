"""Labelling, training and export of the detector. Needs the `train` extra."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
