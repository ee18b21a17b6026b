"""No fault at any moment of a write to the host loses anything."""

import random

import pytest

import write_back_model
from shoal import Mount, Snapshot
from shoal.state.writeback import renames


@pytest.mark.parametrize("first", range(0, 64, 8))
def test_a_fault_at_each_host_call(first):
    assert write_back_model.run(range(first, first + 8)) > 100


@pytest.mark.parametrize("first", [0, 50, 100, 150, 200, 350, 1225, 1300])
def test_long_scripts_through_refreshes_saves_and_restores(runtime, tmp_path, monkeypatch, first):
    for seed in range(first, first + 50):
        pick, mode = random.Random(seed), "rw" if seed % 3 == 0 else "overlay"
        monkeypatch.undo()
        if seed % 5 == 0:  # as on NFS
            monkeypatch.setattr(renames, "_function", lambda: None)
        tree = write_back_model.random_tree(pick, 25)
        write_back_model.build(tmp_path, tree)
        session = runtime.session(mounts=[Mount(tmp_path, mode=mode)])
        past = [(session.snapshot(), tree)]
        for _ in range(4):
            script, wanted = write_back_model.random_script(pick, tree, pick.randint(1, 12))
            assert session.exec(script).ok, seed
            if pick.random() < 0.5:
                session.refresh()
            if pick.random() < 0.3:
                session.restore(Snapshot.from_bytes(session.snapshot().to_bytes()))
            if mode == "overlay":
                shown, written = session.pending(), session.apply()
                assert (shown.to_dict(), shown.patch()) == (written.to_dict(), written.patch()), seed
            tree = wanted
            assert write_back_model.tree_of(tmp_path) == tree, seed
            assert not session.pending(), seed
            past.append((session.snapshot(), tree))
        snapshot, old = pick.choice(past)
        files = {path for path in old | tree if old.get(path) != tree.get(path)}
        listed = {path[11:] for paths in session.changes(snapshot).to_dict().values() for path in paths}
        assert listed <= files and all(any(f"{each}/".startswith(f"{path}/") for each in listed) for path in files), (
            seed
        )
        session.restore(snapshot)
        session.apply()
        assert write_back_model.tree_of(tmp_path) == old, seed
