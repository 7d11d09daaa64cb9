"""The answering engine. It knows no HTTP route, chat session or SQL table."""

import os

# Both libraries report usage by default, and read these once, when first imported.
os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# Our matrices are small, and NumPy's idle threads would spin on the cores that the encoder needs.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
