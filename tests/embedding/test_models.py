"""The `models` and `vision` extras, with real models."""

import io
import math
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image, ImageDraw, ImageFilter

from postil.embedding.loading import embedder_for
from postil.embedding.torch_models import rerank
from postil.errors import SetupNeeded
from tests.support.client import connect
from tests.support.running import in_process, run, run_json, serving
from tests.support.samples import BEES, KILN, TIDES
from tests.support.sessions import Session

pytestmark = pytest.mark.models

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SMALL = "sentence-transformers/all-MiniLM-L6-v2"


def test_a_library_moves_to_another_model_without_a_gap_or_a_loss(tmp_path):
    with serving(tmp_path) as server, connect(server.url) as client, ThreadPoolExecutor(1) as pool:
        kiln, bees = (client.add(text)["document_id"] for text in (KILN, BEES))
        Session(client, document_id=kiln, unit="row").annotate("row-0", tags=["hot"])
        assert client.call("knowledge-search", query="когда осматривать пчёл?", document_ids=[bees])["weak"]
        over = threading.Event()

        def keep_searching():
            found = []
            while not over.wait(0.2):
                found.append(client.search("stoneware")[0]["document_id"])
            return found

        searches = pool.submit(keep_searching)
        try:
            assert run_json("reindex", "--model", MULTILINGUAL, "--store", tmp_path / "store")["document_count"] == 2
        finally:
            over.set()
        assert set(searches.result()) == {kiln}

        assert client.call("knowledge-status")["model"] == MULTILINGUAL
        tides = client.add(TIDES)["document_id"]
        assert client.search("когда осматривать пчёл?")[0]["document_id"] == bees
        assert client.search("Wann müssen die Boote den Hafen verlassen?")[0]["document_id"] == tides
        assert client.search("stoneware", tag="hot")[0]["document_id"] == kiln
        assert client.search("who won the chess world championship") == []


def test_the_built_in_multilingual_model_agrees_with_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    ours = embedder_for("multilingual")
    # The longest has tokens that lie outside one another's local attention.
    longest = KILN * 2 + BEES * 3 + TIDES * 4
    texts = ["kiln", "Wann blühen die Linden?", "窯は一晩かけて冷まします。", "متى تبحر السفينة؟", longest]
    assert 128 < ours.count_tokens(longest) <= ours.window
    theirs = SentenceTransformer(ours.repository, revision=ours.revision, device="cpu").float()
    cosines = (ours.embed_passages(texts) * theirs.encode(texts, normalize_embeddings=True)).sum(axis=1)
    assert cosines.min() > 0.99


def test_a_model_in_a_folder_embeds_text_past_its_window(tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(SMALL).save(str(tmp_path / "model"))
    with in_process(tmp_path, model=str(tmp_path / "model")) as client:
        client.add(KILN)
        assert "1260" in client.search("how hot should I bake pottery?")[0]["text"]
    embedder = embedder_for(str(tmp_path / "model"))
    plain, with_tail = embedder.embed_passages([KILN * 20, KILN * 20 + BEES * 20]) @ embedder.embed_query("beehives")
    assert with_tail > plain + 0.1


def test_a_model_saved_in_half_precision_runs_in_full_precision(tmp_path):
    from sentence_transformers import SentenceTransformer

    halved = SentenceTransformer(SMALL, device="cpu").bfloat16()
    halved.save(str(tmp_path))
    wanted = halved.float().encode([KILN], normalize_embeddings=True)
    assert abs(embedder_for(str(tmp_path)).embed_passages([KILN]) - wanted).max() < 1e-5


def test_a_cross_encoder_puts_the_answer_before_its_echo(tmp_path):
    texts = [
        "# Questions\n\nVisitors often ask how many people live in Berlin.",
        "# Facts\n\nThe city of Berlin has a population of 3,520,031 registered inhabitants.",
    ]
    firsts = []
    for reranker in (None, "cross-encoder/ms-marco-MiniLM-L6-v2"):
        with in_process(tmp_path, reranker=reranker) as client:
            client.add("\n\n".join(texts))
            hits = client.search("How many people live in Berlin?")
        assert 1 >= hits[0]["score"] >= hits[1]["score"] >= 0
        firsts += hits[0]["section"]
    assert firsts == ["Questions", "Facts"]


def test_an_identifier_still_comes_first_with_a_cross_encoder(tmp_path):
    with in_process(tmp_path, reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as client:
        client.add("The recommended torque for the flange bolt ZK-4417 is 40 Nm, with a calibrated wrench.")
        exact = client.add("| Part | Torque |\n| --- | --- |\n| ZK-4471 | 62 Nm |\n| ZK-5000 | 20 Nm |")["document_id"]
        assert client.search("torque for ZK-4471")[0]["document_id"] == exact


def test_an_embedding_model_is_refused_as_a_reranker():
    with pytest.raises(SetupNeeded, match="POSTIL_RERANKER names, is no cross-encoder"):
        rerank(SMALL, "a question", ["an answer"])


def test_a_folder_whose_model_has_changed_is_noticed_and_embedded_again(tmp_path):
    from sentence_transformers import SentenceTransformer

    folder, store, question = tmp_path / "model", tmp_path / "store", "how hot should I bake pottery?"
    SentenceTransformer(SMALL).save(str(folder))
    with in_process(tmp_path, model=str(folder)) as client:
        client.add(KILN)
        folder.rename(tmp_path / "before")
        SentenceTransformer(MULTILINGUAL).save(str(folder))
        refused = run("search", question, "--store", store)
        assert refused.returncode and "has changed since" in " ".join(refused.stderr.split())
        run_json("reindex", "--store", store)
        # This process still holds the earlier weights.
        assert "1260" in client.search("Wie heiß wird Steinzeug gebrannt?")[0]["text"]

    (folder / "model.safetensors").write_bytes(b"cut short")
    refused = run("reindex", "--store", store)
    assert refused.returncode and "could not be loaded" in refused.stderr and "Traceback" not in refused.stderr


def painted_flower():
    image, chance = Image.new("RGB", (640, 640), (70, 130, 60)), random.Random(0)
    draw = ImageDraw.Draw(image)
    draw.line((320, 300, 340, 640), (30, 90, 30), 16)
    for petal in range(18):
        turn = petal * math.tau / 18
        outline = [(130 + 95 * math.cos(step / 4), 24 * math.sin(step / 4)) for step in range(26)]
        points = [
            (320 + x * math.cos(turn) - y * math.sin(turn), 280 + x * math.sin(turn) + y * math.cos(turn))
            for x, y in outline
        ]
        draw.polygon(points, (chance.randint(240, 255),) * 3, (200, 200, 205))
    draw.ellipse((265, 225, 375, 335), (245, 190, 20))
    file = io.BytesIO()
    image.filter(ImageFilter.GaussianBlur(1.2)).save(file, "JPEG")
    return file.getvalue()


def test_a_picture_is_found_by_what_it_shows(postil, tmp_path):
    (tmp_path / "IMG_0042.jpg").write_bytes(painted_flower())
    postil.add(BEES)
    assert postil.add(file_path=str(tmp_path / "IMG_0042.jpg"))["warnings"] == []
    assert postil.search("a flower")[0]["filename"] == "IMG_0042.jpg"
