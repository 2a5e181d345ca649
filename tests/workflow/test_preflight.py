"""Local models are checked before a server is asked."""

import io
import json
import shutil
from types import SimpleNamespace

import pytest
import sentencepiece
from support.llm_server import WORDS
from support.models import save_tiny_model
from transformers import AutoTokenizer

from straynode.errors import InputError
from straynode.hub import load_pretrained
from straynode.workflow.preflight import check_llms

SERVED = {"provider": "openai-compatible", "model": "m", "base_url": "http://localhost"}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return save_tiny_model(tmp_path_factory.mktemp("model"), WORDS)


@pytest.fixture
def folder(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "model")


def check(folder, role="tuning", **served):
    contexts = [{"llm": SERVED | served}, {role: {"model": str(folder), "revision": "main"}}]
    check_llms(SimpleNamespace(context=context) for context in contexts)


@pytest.mark.parametrize("role", ["tuning", "encoder", "instructglm"])
@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_model_that_lacks_a_file_stops_a_run_that_would_pay(folder, role, name):
    check(folder, role)
    (folder / name).unlink()
    with pytest.raises(InputError, match="cannot load model"):
        check(folder, role)
    check(folder, role, replay=True)


def test_a_model_must_suit_its_role(folder):
    with pytest.raises(InputError, match="no chat template"):
        check(folder, "llm")
    (folder / "config.json").write_text(json.dumps({"model_type": "distilbert"}))
    check(folder, "encoder")
    with pytest.raises(InputError, match="no causal language model"):
        check(folder)


def test_a_tokenizer_in_vicunas_format_loads(folder):
    (folder / "tokenizer.json").unlink()
    (folder / "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer"}')
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS),
        model_writer=(trained := io.BytesIO()),
        model_type="bpe",
        vocab_size=100,
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(trained.getvalue())
    check(folder)
    tokenizer = load_pretrained(AutoTokenizer, str(folder), "main")
    assert (
        tokenizer.decode(tokenizer.encode("lunar reef", add_special_tokens=False)) == "lunar reef"
    )
    (folder / "tokenizer.model").write_bytes(b"half a download")
    with pytest.raises(InputError, match="cannot load model"):
        check(folder)


def test_no_request_is_sent_when_a_later_step_could_not_load_its_model(project, server, folder):
    (folder / "tokenizer.json").write_text("{")
    project.config["outliers"]["tuning"]["model"] = str(folder)
    project.config["outliers"]["limit"] += 1
    asked = len(server.requests)
    assert "cannot load model" in project.run(succeeds=False)
    assert len(server.requests) == asked
