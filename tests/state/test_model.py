"""File operations, forks, restores, adoption and saving, against a plain dictionary."""

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from shoal import Runtime, Snapshot

RUNTIME = Runtime()
folders = st.sampled_from(["p", "q", "p/r"])
paths = st.builds("{}/{}".format, folders, st.sampled_from("abc"))
contents = st.sampled_from([b"", b"x", b"\xff\0", b"y" * 70_000])
index = st.integers(0, 20)


def files_of(session):
    return {path: session.fs.read_bytes(path) for path in session.fs.glob("**/[abc]")}


class Sessions(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.live = [(RUNTIME.session(), {})]
        self.saved = []

    def pick(self, which):
        return self.live[which % len(self.live)]

    @rule(which=index, path=paths, data=contents, append=st.booleans())
    def write(self, which, path, data, append):
        session, model = self.pick(which)
        assert session.exec(f"mkdir -p {path[:-2]}; cat {'>>' if append else '>'} {path}", stdin=data).ok
        model[path] = model.get(path, b"") * append + data

    @rule(which=index, path=paths | folders)
    def remove(self, which, path):
        session, model = self.pick(which)
        session.exec(f"rm -rf {path}")
        for name in [name for name in model if (name + "/").startswith(path + "/")]:
            del model[name]

    @rule(which=index)
    def swap_folders(self, which):
        session, model = self.pick(which)
        assert session.exec("mkdir -p p q; mv p t; mv q p; mv t q").ok
        swapped = {"pq"[path[0] == "p"] + path[1:]: data for path, data in model.items()}
        model.clear()
        model.update(swapped)

    @precondition(lambda self: len(self.live) < 4)
    @rule(which=index)
    def fork(self, which):
        session, model = self.pick(which)
        self.live.append((session.fork(), dict(model)))

    @rule(which=index, stored=st.booleans())
    def snapshot(self, which, stored):
        session, model = self.pick(which)
        snapshot = session.snapshot()
        self.saved.append((Snapshot.from_bytes(snapshot.to_bytes()) if stored else snapshot, dict(model)))

    @precondition(lambda self: self.saved)
    @rule(which=index, when=index)
    def restore(self, which, when):
        (session, model), (snapshot, old) = self.pick(which), self.saved[when % len(self.saved)]
        session.restore(snapshot)
        model.clear()
        model.update(old)

    @rule(which=index, data=contents)
    def adopt_after_moving_on(self, which, data):
        session, model = self.pick(which)
        preview = session.preview("mkdir -p p; echo fork >> p/a")
        session.fs.write("q/b", data)
        preview.accept()
        model |= {"p/a": model.get("p/a", b"") + b"fork\n", "q/b": data}

    @precondition(lambda self: self.saved)
    @rule(which=index, when=index)
    def changes(self, which, when):
        (session, new), (snapshot, old) = self.pick(which), self.saved[when % len(self.saved)]
        found = {
            verb: [path[11:] for path in paths if path[-1] in "abc"]
            for verb, paths in session.changes(snapshot).to_dict().items()
        }
        modified = sorted(path for path in old.keys() & new.keys() if old[path] != new[path])
        assert found == {
            "added": sorted(new.keys() - old.keys()),
            "modified": modified,
            "deleted": sorted(old.keys() - new.keys()),
        }

    @invariant()
    def each_session_matches_its_model(self):
        for session, model in self.live:
            assert files_of(session) == model
            assert session._sandbox.kernel.filesystem.names == len(session.fs.glob("**"))


TestSessions = Sessions.TestCase
TestSessions.settings = settings(max_examples=80, stateful_step_count=30, deadline=None)
