"""Evaluation inside the service: stored cases, the gate on publishing, the judge and the gaps."""
