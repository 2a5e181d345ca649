"""Tiny models, saved by sentence-transformers, give the vectors that it gives."""

import json

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from support.models import save_tiny_model
from transformers import AutoTokenizer, BertConfig, BertModel, BertTokenizer, T5Config, T5Model

from straynode.encode import transformer
from straynode.encode.spec import EncoderSpec, encoder_of_format_1
from straynode.encode.texts import count_cut, embed_texts
from straynode.errors import InputError
from straynode.files import read_json
from straynode.fingerprint import model_identity

TEXTS = ["card lost", "Card LOST abroad", " my  card \n", "lost my card abroad " * 5, "my " * 90]
WORDS = ["card", "lost", "abroad", "my", "Card", "query", ":"]
WIDTH, POSITIONS = 16, 40


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(transformer, "fast_dtype", lambda: torch.float32)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=WIDTH,
        intermediate_size=WIDTH,
        num_hidden_layers=1,
        num_attention_heads=2,
        max_position_embeddings=POSITIONS,
        initializer_range=0.5,
    )
    BertModel(config).save_pretrained(folder)
    return folder


def save(folder, body, *layers, mode="mean", include_prompt=True, **options):
    reading = modules.Transformer(str(body))
    pooling = modules.Pooling(reading.get_embedding_dimension(), mode, include_prompt)
    model = SentenceTransformer(modules=[reading, pooling, *layers], device="cpu", **options)
    model.save(str(folder), create_model_card=False)
    return EncoderSpec(model=str(folder))


def assert_as_the_library(spec, **options):
    library = SentenceTransformer(spec.model, device="cpu")
    expected = library.encode(TEXTS, normalize_embeddings=True, **options)
    np.testing.assert_allclose(embed_texts(TEXTS, spec), expected, atol=1e-5)


@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize("mode", [*modules.Pooling.POOLING_MODES, modules.Pooling.POOLING_MODES])
def test_every_pooling_with_a_default_prompt(tmp_path, bert, mode, include_prompt):
    prompts = {"prompts": {"ask": "query: ", "other": "my "}, "default_prompt_name": "ask"}
    assert_as_the_library(save(tmp_path, bert, mode=mode, include_prompt=include_prompt, **prompts))


@pytest.mark.parametrize("prefix", ["", "abroad "])
def test_a_prefix_replaces_the_default_prompt(tmp_path, bert, prefix):
    spec = save(tmp_path, bert, prompts={"ask": "query: "}, default_prompt_name="ask")
    assert_as_the_library(spec.model_copy(update={"prefix": prefix}), prompt=prefix)


def test_layers_after_the_pooling_and_a_shortened_vector(tmp_path, bert):
    layers = [
        modules.Dense(WIDTH, 12),
        modules.Normalize(),
        modules.Dropout(0.5),
        modules.Dense(12, 12, activation_function=torch.nn.GELU(), use_residual=True),
        modules.LayerNorm(12),
        modules.Dense(12, 8, bias=False, activation_function=None, use_residual=True),
    ]
    spec = save(tmp_path, bert, *layers, truncate_dim=6)
    assert_as_the_library(spec)
    assert embed_texts(TEXTS, spec).shape == (len(TEXTS), 6)


@pytest.fixture
def older(tmp_path, bert):
    """As most models on the hub are saved: switches, a limit and a case of their own."""
    spec = save(tmp_path, bert, modules.Dense(2 * WIDTH, 8), mode=("cls", "mean"))
    switches = {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True}
    for name, settings in {
        "sentence_bert_config.json": {"max_seq_length": 8, "do_lower_case": True},
        "1_Pooling/config.json": {"word_embedding_dimension": WIDTH, **switches},
    }.items():
        (tmp_path / name).write_text(json.dumps(settings))
    return spec


def test_an_older_model_s_settings(older):
    assert_as_the_library(older)


def test_a_decoder_and_a_t5(tmp_path):
    body = save_tiny_model(tmp_path / "llama", TEXTS)
    tokenizer = AutoTokenizer.from_pretrained(body, pad_token="!", padding_side="left")
    tokenizer.save_pretrained(body)
    assert_as_the_library(save(tmp_path / "last", body, mode="lasttoken"))
    config = T5Config(vocab_size=len(tokenizer), d_model=WIDTH, d_kv=8, d_ff=8, num_layers=1)
    T5Model(config).save_pretrained(tmp_path / "t5")
    tokenizer.padding_side = "right"
    tokenizer.save_pretrained(tmp_path / "t5")
    assert_as_the_library(save(tmp_path / "sentence-t5", tmp_path / "t5"))


def test_the_encoder_of_format_1_ignores_all_but_the_transformer(older, bert):
    section = {"model": older.model, "revision": "main", "prefix": "my ", "max_tokens": 12}
    tokens = AutoTokenizer.from_pretrained(bert)(
        ["my " + text for text in TEXTS], truncation=True, max_length=12
    )
    model = BertModel.from_pretrained(bert).requires_grad_(False)
    means = np.array([model(torch.tensor([ids]))[0][0].mean(0) for ids in tokens.input_ids])
    expected = means / np.linalg.norm(means, axis=1, keepdims=True)
    np.testing.assert_allclose(
        embed_texts(TEXTS, encoder_of_format_1(section)), expected, atol=1e-5
    )
    default = section | {"model": EncoderSpec().model, "prefix": "", "max_tokens": 256}
    assert encoder_of_format_1(default) == EncoderSpec(precision="float")


@pytest.mark.parametrize(("limit", "words"), [(None, 6), (20, 18), (500, POSITIONS - 2)])
def test_texts_are_counted_as_cut_from_the_first_token_too_many(older, tmp_path, limit, words):
    spec = older.model_copy(update={"max_tokens": limit})
    texts = ["", "my " * words, *["my " * (words + 1)] * 2, "my " * 9999]
    assert [count_cut(texts, spec, tmp_path / ".cache") for _ in range(2)] == [3, 3]
    vectors = embed_texts(["my " * (words - 1), *texts[1:]], spec)
    assert np.allclose(vectors[1:], vectors[1], atol=1e-5)
    assert not np.allclose(vectors[0], vectors[1], atol=1e-5)
    assert count_cut([], spec) == 0


def test_an_edit_in_a_subfolder_makes_another_model(older, tmp_path):
    identity, before = model_identity(older.model), embed_texts(TEXTS, older, tmp_path / ".cache")
    assert model_identity(older.model) == identity
    modules.Dense(2 * WIDTH, 8).save(str(tmp_path / "2_Dense"))
    assert model_identity(older.model) != identity
    assert not np.allclose(embed_texts(TEXTS, older, tmp_path / ".cache"), before, atol=0.01)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("modules.json", "Dense", "LSTM", "made of .*LSTM"),
        ("modules.json", '"sentence_transformers.', '"gift.', "made of gift"),
        ("2_Dense/config.json", "torch.nn", "gift", "unknown activation"),
        ("1_Pooling/config.json", "{", '{"pooling_mode": "median", ', "pools by median"),
    ],
)
def test_what_cannot_be_reproduced_is_refused(older, tmp_path, name, old, new, message):
    (tmp_path / name).write_text(json.dumps(read_json(tmp_path / name)).replace(old, new))
    with pytest.raises(InputError, match=message):
        embed_texts(TEXTS, older)


@pytest.mark.parametrize(
    "name",
    ["tokenizer.json", "model.safetensors", "1_Pooling/config.json", "2_Dense/model.safetensors"],
)
def test_a_folder_that_lacks_a_file_is_refused(older, tmp_path, name):
    (tmp_path / name).unlink()
    with pytest.raises(InputError, match="cannot load model"):
        embed_texts(TEXTS, older)
