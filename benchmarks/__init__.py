"""Measurements of speed, memory and relevance. Each module runs alone: python -m benchmarks.NAME"""

import os

# As the command sets them, for the parts of Postil that run in a benchmark's own process.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("LANCEDB_LOG", "error")
os.environ.update(AWS_EC2_METADATA_DISABLED="true", HF_HUB_DISABLE_TELEMETRY="1")
