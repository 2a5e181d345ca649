from huggingface_hub import constants

from straynode.store.models import cached_commits


def test_a_branch_is_resolved_to_the_cached_commit(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    model, commit = tmp_path / "models--lab--tiny", "c" * 40
    for name, text in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
        (model / name).parent.mkdir(parents=True)
        (model / name).write_text(text)
    tiny = {"model": "lab/tiny", "revision": "main"}
    context = {"encoder": tiny, "llm": tiny | {"provider": "openai"}, "ledger": "ledger"}
    assert cached_commits(context) == {"encoder": commit}
