"""The encoder that does without torch, held against the libraries whose place it takes."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from support.models import save_tiny_model
from transformers import BertConfig, BertModel, BertTokenizer

from straynode.encode import precision, progress
from straynode.encode.bert import BertEncoder
from straynode.encode.bert_graph import quantised
from straynode.encode.cut import cut_marker
from straynode.encode.layout import read_layout
from straynode.encode.precision import with_precision
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts, load_encoder, vectors_folder
from straynode.encode.tokens import FileReader, Reader
from straynode.errors import InputError
from straynode.files import read_arrays, read_json, write_arrays
from straynode.project.detector.reading import Reading

WORDS = ["card", "lost", "abroad", "my", "Card", "and", "##s", ":"]
TEXTS = ["card lost", "my cards", "Card LOST abroad", "", "lost my card abroad " * 5, "my " * 90]
PHRASES = st.lists(st.sampled_from([*WORDS, " ", " ", "\n", "é", "日", "[SEP]", "\u0301"]))
seeded = settings(derandomize=True, deadline=None, max_examples=30)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    BertTokenizer({token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 48, "max_position_embeddings": 24}
    config = BertConfig(vocab_size=len(tokens), num_hidden_layers=2, num_attention_heads=2, **sizes)
    model = BertModel(config)
    for parameter in model.parameters():  # Biases start at zero, where a lost one would not show.
        parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return EncoderSpec(model=str(folder))


@pytest.fixture(autouse=True, scope="module")
def no_gpu_and_an_empty_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setattr(precision, "has_gpu", lambda: False)
        yield


@pytest.mark.parametrize("mode", ["mean", "cls"])
def test_both_precisions_give_the_vectors_of_sentence_transformers(bert, tmp_path, mode):
    parts = [modules.Transformer(bert.model), modules.Pooling(32, mode), modules.Normalize()]
    prompts = {"prompts": {"query": "my: "}, "default_prompt_name": "query"}
    library = SentenceTransformer(modules=parts, device="cpu", truncate_dim=20, **prompts)
    library.save(str(tmp_path), create_model_card=False)
    expected, spec = (
        library.encode(TEXTS, normalize_embeddings=True),
        EncoderSpec(model=str(tmp_path)),
    )
    np.testing.assert_allclose(BertEncoder(spec.at("float"))(TEXTS), expected, atol=1e-5)
    assert 1e-4 < abs(BertEncoder(spec.at("int8"))(TEXTS) - expected).max() < 0.03


def test_the_default_model_in_both_precisions():
    texts = ["My card was charged twice", "A kitten", "", "Graphs have nodes and edges. " * 99]
    expected = SentenceTransformer(EncoderSpec().model, device="cpu").encode(texts)
    np.testing.assert_allclose(embed_texts(texts, EncoderSpec().at("float")), expected, atol=1e-5)
    cosines = (embed_texts(texts, EncoderSpec().at("int8")) * expected).sum(1)
    # An empty text has only the special tokens, whose activations are the hardest to quantise.
    assert (cosines > [0.995 if text else 0.98 for text in texts]).all()


@seeded
@given(st.lists(PHRASES.map("".join), min_size=1, max_size=40), st.sampled_from("13"))
def test_no_bit_of_a_vector_depends_on_its_batch_or_the_threads(bert, texts, threads):
    encode = load_encoder(bert.at("int8"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", threads)
        np.testing.assert_array_equal(encode(texts), [encode([text])[0] for text in texts])


@pytest.mark.parametrize("lower_case", [True, False])
def test_tokens_and_cuts_are_those_of_transformers(bert, tmp_path, lower_case):
    shutil.copytree(bert.model, tmp_path, dirs_exist_ok=True)
    stated = tmp_path / "tokenizer_config.json"
    stated.write_text(json.dumps(read_json(stated) | {"do_lower_case": lower_case}))
    layout = read_layout(EncoderSpec(model=str(tmp_path), max_tokens=7, prefix="my"))
    ours, theirs, is_cut = FileReader(layout), Reader(layout), cut_marker(layout)

    @seeded
    @given(st.lists(PHRASES.map("".join), min_size=1))
    def check(texts):
        assert ours(texts) == theirs(texts)
        assert is_cut(texts)[:, 0].tolist() == [len(ids) > 7 for ids in theirs(texts, 1)]

    check()


@seeded
@given(arrays(np.float32, (3, 8), elements=st.floats(-9, 9, width=32)))
def test_neighbouring_products_cannot_overflow_16_bits(weight):
    matrix, scales = quantised(weight)
    assert 255 * abs(matrix.astype(int).reshape(4, 2, 3).sum(1)).max() < 2**15
    assert (abs(matrix * scales - weight.T) <= 0.501 * scales).all()


def test_the_precision_follows_the_cache_and_then_the_machine(bert, tmp_path, monkeypatch):
    spec, texts = EncoderSpec(), TEXTS[:5]
    assert with_precision(spec, texts, tmp_path).precision == "int8"
    assert with_precision(spec.at("float"), texts, tmp_path).precision == "float"
    embed_texts(texts[:4], spec.at("float"), tmp_path)
    assert with_precision(spec, texts, tmp_path).precision == "float"
    assert with_precision(spec, texts[3:], tmp_path).precision == "int8"
    monkeypatch.setattr(precision, "has_gpu", lambda: True)
    assert with_precision(spec, texts[3:], tmp_path).precision == "float"
    embed_texts(texts, spec.at("int8"), tmp_path)
    assert with_precision(spec, texts, tmp_path).precision == "int8"


def test_int8_is_not_chosen_for_a_model_that_it_would_harm(bert, tmp_path):
    assert with_precision(bert, TEXTS, None).precision == "int8"
    spiky = shutil.copytree(bert.model, tmp_path / "spiky")
    weights = read_arrays(spiky / "model.safetensors")
    weights["encoder.layer.1.intermediate.dense.bias"][0] = 1000
    weights["encoder.layer.1.output.dense.weight"][:, 0] = 0
    write_arrays(spiky / "model.safetensors", weights)
    assert with_precision(EncoderSpec(model=str(spiky)), TEXTS, None).precision == "float"
    decoder = EncoderSpec(model=str(save_tiny_model(tmp_path, TEXTS)))
    assert with_precision(decoder, TEXTS, None).precision == "float"
    with pytest.raises(InputError, match="cannot run in int8"):
        embed_texts(TEXTS, decoder.at("int8"))


def test_float_vectors_keep_their_place_in_the_cache(tmp_path):
    spec = EncoderSpec()
    assert vectors_folder(spec, tmp_path).name == "1d4332be0014fbbf19605d21"
    assert vectors_folder(spec.at("float"), tmp_path) == vectors_folder(spec, tmp_path)
    assert vectors_folder(spec.at("int8"), tmp_path) != vectors_folder(spec, tmp_path)


def test_a_saved_detector_keeps_its_precision_and_an_earlier_one_is_float():
    saved = Reading(None, EncoderSpec(precision="int8")).to_json()
    assert Reading.from_json(saved).encoder.precision == "int8"
    del saved["encoder"]["precision"]
    assert Reading.from_json(saved).encoder.precision == "float"


def test_a_converted_model_is_private_and_made_again_if_damaged(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    expected = BertEncoder(bert.at("int8"))(TEXTS)
    [kept] = tmp_path.rglob("*.onnx")
    assert not kept.stat().st_mode & 0o077
    whole = kept.read_bytes()
    kept.write_bytes(whole[:5000] + bytes(500) + whole[5500:])
    np.testing.assert_array_equal(BertEncoder(bert.at("int8"))(TEXTS), expected)
    assert kept.read_bytes() == whole


def test_a_converted_model_loads_no_heavy_library(bert):
    BertEncoder(bert.at("float"))
    program = f"""
import sys
from straynode.encode.texts import EncoderSpec, count_cut, embed_texts
spec = EncoderSpec(model={bert.model!r}, precision="float")
print(embed_texts(["card"], spec).shape, count_cut(["my " * 90], spec))
print({{"torch", "transformers", "onnx"}} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "(1, 32) 1\nset()\n", done.stderr


@pytest.mark.parametrize("name", ["int8", "auto"])
def test_the_time_left_is_shown_between_batches(bert, monkeypatch, capsys, name):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN", 0)
    texts = [f"{number} {'card ' * 30}" for number in range(200)]
    embed_texts(texts, EncoderSpec(model=bert.model, precision=name))
    lines = capsys.readouterr().err.split("\r")
    assert any(line.endswith("00:00 left") and "100%" not in line for line in lines)
    assert "200 of 200 texts" in lines[-1]
