"""What a platform lacks is said in one line, before any job."""

import sys

import pytest
from support.workflow import checked

from straynode.errors import StraynodeError
from straynode.workflow import location


def test_windows_is_told_where_jobs_can_run(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(StraynodeError, match="under WSL"):
        patch.setattr(sys, "platform", "win32")
        location.snakemake_command()


def test_a_missing_shell_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StraynodeError, match="without bash and tee"):
        location.snakemake_command()


def test_only_word2vec_needs_gensim(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "gensim", None)

    def check(method):
        checked({"shift": {"datasets": ["cora"], "methods": [method]}})

    check("mlp-tfidf")
    with pytest.raises(StraynodeError, match=r"needs gensim.*`research` extra"):
        check("mlp-word2vec")
