"""The built-in multilingual model beside the same weights on sentence-transformers, each on one core."""

import json
import subprocess
import time

import numpy as np

from benchmarks import material, peers
from benchmarks.measuring import Verdicts, scratch
from postil.embedding.multilingual import Multilingual

_PASSAGES = 64


def main() -> None:
    texts, model = [material.page(number, 130) for number in range(_PASSAGES)], Multilingual()
    model.embed_query("warm up")
    # CPU time, unlike the clock's, hardly depends on what else the machine is doing.
    began = time.process_time()
    ours = model.embed_passages(texts)
    our_seconds = time.process_time() - began
    with scratch() as folder:
        job = {"repository": model.repository, "revision": model.revision, "texts": texts}
        (folder / "job.json").write_text(json.dumps(job))
        subprocess.run(peers.command("same_model", folder), check=True)
        answer = json.loads((folder / "answer.json").read_text())
    with Verdicts() as verdicts:
        tokens = np.mean([model.count_tokens(text) for text in texts])
        verdicts.note(f"passages of {tokens:.0f} tokens: {our_seconds / _PASSAGES * 1000:.0f} ms each")
        for way, seconds in answer["seconds"].items():
            verdicts.note(f"sentence-transformers, {way}: {seconds / _PASSAGES * 1000:.0f} ms each")
        ratio = min(answer["seconds"].values()) / our_seconds
        verdicts.judge(ratio >= 1.8, f"{ratio:.2f} × as fast as the best of those", "1.8 ×")
        cosine = np.vecdot(ours, np.array(answer["vectors"])).min()
        verdicts.judge(cosine > 0.99, f"the least cosine of the two vectors of a passage is {cosine:.4f}", "0.99")


if __name__ == "__main__":
    main()
