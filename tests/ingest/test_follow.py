from postil.ingest.folders import Folder
from postil.ingest.follow import Follower
from tests.support.client import connect, eventually
from tests.support.running import serving
from tests.support.samples import BEES, KILN, TIDES


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_a_folder_offers_supported_files_that_nothing_ignores(tmp_path):
    root = tmp_path / "docs"
    names = "a.md B.TXT code.py .hidden.md .git/x.md node_modules/x.md build/x.md sub/keep.md sub/draft.md old/x.md"
    write(root, dict.fromkeys(names.split(), KILN) | {".gitignore": "build/\n", "sub/.gitignore": "*.md\n!keep.md\n"})
    write(tmp_path, {"outside.md": KILN})
    (root / "link.md").symlink_to(tmp_path / "outside.md")
    (root / "loop").symlink_to(root)

    def offered(**patterns):
        listing = Folder(root, **patterns).list()
        return [path.relative_to(root).as_posix() for path in listing.files], listing.skipped

    assert offered() == (["B.TXT", "a.md", "old/x.md", "sub/keep.md"], 10)
    assert offered(include=["*.py"], exclude=["old/"]) == (["B.TXT", "a.md", "code.py", "sub/keep.md"], 10)


def test_edits_renames_and_deletions_reach_a_running_server(tmp_path):
    root = tmp_path / "docs"
    write(root, {"kiln.md": KILN, "bees.md": BEES})
    with serving(tmp_path, root, "--collection", "notes") as served, connect(served.url) as client:

        def library():
            return {each["filename"]: each for each in client.call("knowledge-show")["documents"]}

        def becomes(*names):
            wanted = dict.fromkeys(names, "ready")
            eventually(lambda: {name: each["status"] for name, each in library().items()} == wanted)

        becomes("kiln.md", "bees.md")
        before = library()["bees.md"]
        assert before["collection"] == "notes"

        (root / "bees.md").rename(root / "hives.md")
        becomes("kiln.md", "hives.md")
        assert library()["hives.md"]["document_id"] == before["document_id"]

        write(root, {"kiln.md": KILN.replace("1260", "1180")})
        eventually(lambda: ["1180" in hit["text"] for hit in client.search("stoneware")] == [True])

        (root / "hives.md").unlink()
        write(root, {"new/tides.md": TIDES})
        becomes("kiln.md", "tides.md")
        assert client.search("queen bee") == []


def test_what_changed_while_nobody_followed_is_caught_up_and_a_bad_file_shows(idle, tmp_path):
    root, space = tmp_path / "docs", idle.workspace

    def restart():
        Follower(space.settings, space.admission, space.lifecycle, root).sync()
        idle.drain()
        return {each["filename"]: each["status"] for each in idle.call("knowledge-show")["documents"]}

    write(root, {"kiln.md": KILN, "bees.md": BEES, "empty.md": ""})
    assert restart() == restart() == {"kiln.md": "ready", "bees.md": "ready", "empty.md": "failed"}
    root.rename(tmp_path / "unmounted")
    (tmp_path / "unmounted").rename(root)
    (root / "bees.md").unlink()
    write(root, {"empty.md": TIDES})
    assert restart() == {"kiln.md": "ready", "empty.md": "ready"}
    assert idle.call("knowledge-show")["total"] == 2
