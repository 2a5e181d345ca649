import yaml
from support.operations import contents, straynode

from straynode.store.locks import artifact_lock, claim_working_directory


def test_pruning_keeps_what_any_config_or_experiment_reaches(project):
    store, cache = project.folder / "store", contents(project.folder / "cache")
    (project.folder / "all.yaml").write_text(yaml.safe_dump(project.config))
    killed, running = (store / "score_nodes" / (digit * 24) for digit in "01")
    for folder in (killed, running):
        (folder / f".{'0' * 32}.part").mkdir(parents=True)
    (store / "notes" / ("2" * 24)).mkdir(parents=True)
    before = contents(store)

    # Table 1 has all three methods, if there is an LLM.
    project.config["detection"]["methods"] = ["energy"]
    project.config["outliers"]["eta"] = 4
    project.config["experiments"] = {"figure7": {"eta": []}}
    listed = straynode(project, "store")
    assert "store/predict_edges/" in listed
    assert "store/tune_encoder/" not in listed
    assert contents(store) == before

    with artifact_lock(running):
        output = straynode(project, "store", "--prune", "--configfile", "all.yaml")
    assert "Deleted 1 folders" in output
    assert running.exists()
    assert not killed.exists()

    straynode(project, "store", "--prune")
    assert not list(store.glob("predict_edges/*/*"))
    assert len(list(store.glob("score_nodes/*/manifest.json"))) == 2
    assert (store / "notes" / ("2" * 24)).exists()
    assert contents(project.folder / "cache") == cache
    assert not project.would_run()


def test_pruning_needs_a_config_and_a_quiet_folder(project, monkeypatch):
    assert "needs --configfile" in straynode(
        project, "store", "--prune", config=False, succeeds=False
    )
    monkeypatch.chdir(project.folder)
    lock = claim_working_directory()
    assert "another run" in straynode(project, "store", "--prune", succeeds=False)
    lock.release()
