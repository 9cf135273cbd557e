"""Times a model on sentence-transformers and torch, on one core. Its argument is the folder of its job."""

import json
import sys
import time
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer

folder = Path(sys.argv[1])
job = json.loads((folder / "job.json").read_text())
torch.set_num_threads(1)
# The weights are stored as bfloat16, which most processors compute slowly.
model = SentenceTransformer(job["repository"], revision=job["revision"], device="cpu").float()
model.encode("warm up")
seconds = {}
for size in (1, 32):
    began = time.process_time()
    vectors = model.encode(job["texts"], batch_size=size, normalize_embeddings=True)
    seconds[f"batches of {size}"] = time.process_time() - began
(folder / "answer.json").write_text(json.dumps({"seconds": seconds, "vectors": vectors.tolist()}))
