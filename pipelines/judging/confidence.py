"""From evidence to the chance that the first hit answers the question."""

import json
import math
from importlib.resources import files

from pipelines.judging.evidence import Evidence

# Logistic coefficients for each situation, written by benchmarks/calibrate_gate.py.
_CALIBRATION: dict[str, dict[str, float]] = json.loads(
    (files("pipelines.judging") / "calibration.json").read_bytes()
)


def confidence_of(evidence: Evidence) -> float:
    weights = _CALIBRATION[evidence.situation]
    logit = weights["bias"] + sum(weights[name] * value for name, value in evidence.measures.items())
    return (1 + math.tanh(logit / 2)) / 2
