"""Relevance on judged collections, beside the peers."""

import argparse
from functools import partial
from statistics import mean

from benchmarks import judged, peers
from benchmarks.measuring import Verdicts, scratch, seconds
from postil.models import DEFAULT_MODEL
from tests.support.client import connect
from tests.support.running import run, serving

# Model-written. Neither aeronautics nor company filings answer any of them.
OFF_TOPIC = """what herbs go well with roast lamb; how do I teach a toddler to swim; who composed the Four Seasons
    ; rules of cricket for beginners; how to remove a wine stain from a carpet; best time to see the northern lights
    ; why do cats knead blankets; how to propagate a fig tree; plot of Pride and Prejudice; how to tune a ukulele
    ; what do Buddhists believe about rebirth; stretches for a stiff neck; how long does sourdough starter keep
    ; French verbs that take être; who were the Vikings' gods; how to fold a paper crane; games for a birthday party
    ; difference between a frog and a toad; how to write a sonnet; what to pack for a camping weekend
    ; origin of the word quarantine; how to braid hair; famous paintings by Vermeer; how to score in darts
    ; when do swallows migrate; making soap at home; what is a good name for a hamster; how to dance the tango
    ; Greek myths about the underworld; how to brew green tea""".split(";")  # noqa: SIM905


def measure(name: str, model: str, alone: bool, verdicts: Verdicts) -> None:
    with scratch() as folder:
        (folder / "files").mkdir()
        collection = judged.load(name, folder / "files")
        inputs, limit = (collection.files, 10) if collection.is_paged else ([folder / "files"], 30)
        add = partial(run, "add", *inputs, "--store", folder / "store", timeout=None, POSTIL_MODEL=model)
        took = seconds(lambda: add().check_returncode())
        with serving(folder) as server, connect(server.url) as client:
            found = [client.search(query, top_k=limit) for query in collection.queries]
            emptied = mean(not client.search(query.strip()) for query in OFF_TOPIC)
        hits, count = [[(hit["filename"], hit["page"]) for hit in each] for each in found], len(found)
        verdicts.note(f"{name}, {model}: {len(collection.files):,} files added in {took:.0f} s, {count} queries")
        successes, ndcg, answered = collection.successes(hits), collection.ndcg(hits), mean(map(bool, hits))
        if collection.is_paged:
            verdicts.judge(successes / count >= 22 / 30, f"evidence page in the top 10: {successes}", "22 of 30")
            early = collection.successes([each[:3] for each in hits])
            verdicts.judge(early / count >= 16 / 30, f"evidence page in the top 3: {early}", "16 of 30")
        else:
            verdicts.judge(ndcg >= 0.45, f"nDCG@10 {ndcg:.3f}", "0.45")
            verdicts.judge(successes / count >= 0.9, f"success@10 {successes / count:.3f}", "0.90")
        verdicts.judge(emptied >= 0.9, f"of {len(OFF_TOPIC)} off-topic queries, emptied {emptied:.0%}", "90%")
        verdicts.judge(answered >= 0.99, f"answerable queries answered {answered:.1%}", "99%")
        if alone:
            return
        job = {"queries": collection.queries, "limit": limit, "files": list(map(str, collection.files))}
        job["passages"] = {path.name: judged.passages(path) for path in collection.files}
        for peer in ("haiku_rag", "baseline"):
            answer = peers.run(peer, job)
            successes = collection.successes(answer["hits"])
            graded = "" if collection.is_paged else f", nDCG@10 {collection.ndcg(answer['hits']):.3f}"
            verdicts.note(f"{answer['name']}: success@10 {successes} ({successes / count:.3f}){graded}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["cranfield", "filings"])
    parser.add_argument("--model", default=DEFAULT_MODEL, help="one that is not built in needs the models extra")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    options = parser.parse_args()
    with Verdicts() as verdicts:
        for name in options.names:
            measure(name, options.model, options.alone, verdicts)


if __name__ == "__main__":
    main()
