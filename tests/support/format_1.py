"""Detectors as commit 74143bc saved them, in format 1, and the encoder that they were fitted with.

The folders in tests/data/format-1 were written by running this file with that commit's `src` on
the path. They have three folds instead of ten, to be small. Never write them with newer code.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from support.graphs import FILLER, KNOWN, TOPICS, planted_graph
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaModel, PreTrainedTokenizerFast

SAVED = Path(__file__).parents[1] / "data" / "format-1"
WIDTH = 8
GROUP_NAME = "Reefs and wrecks"


def save_encoder(folder):
    """A text's vector is the mean of its words', which lie around an axis a topic.

    No weight is random, so that any version of any library gives the vectors that were saved.
    """
    topics = [words.split() for words in (*TOPICS.values(), FILLER)]
    words = ["?", *(word for topic in topics for word in topic)]
    axes = [WIDTH - 1, *(axis for axis, topic in enumerate(topics) for _ in topic)]
    vectors = np.eye(WIDTH)[axes] + 0.6 * np.sin(np.arange(len(words) * WIDTH) ** 2).reshape(
        -1, WIDTH
    )
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "vocab_size": len(words)}
    model = LlamaModel(LlamaConfig(**sizes, num_hidden_layers=1, num_attention_heads=2))
    for weights in model.layers.parameters():
        weights.data.zero_()
    model.embed_tokens.weight.data = torch.tensor(vectors, dtype=torch.float32)
    model.save_pretrained(folder)
    return str(folder)


def copy_of(name, folder, encoder):
    """A saved detector whose encoder is in the folder `encoder`."""
    description = shutil.copytree(SAVED / name, folder) / "detector.json"
    saved = json.loads(description.read_text())
    saved["encoder"]["model"] = encoder
    description.write_text(json.dumps(saved))
    return folder


def nodes_on(*topics, count, seed=1):
    graph = planted_graph(count, len(TOPICS), seed=seed)[0]
    truth = np.array(graph.classes)[graph.labels]
    ids = [f"late-{id_}" for id_ in graph.ids]
    return pd.DataFrame({"id": ids, "text": graph.texts, "truth": truth})[np.isin(truth, topics)]


def example_outliers():
    return nodes_on("economics", "farming", count=5, seed=2).rename(columns={"truth": "label"})


def write_with_old_code():
    from straynode import Detector
    from straynode.detect import folds

    folds.MOST_PARTS = 3
    graph = planted_graph(22, 4)[0]
    truth = np.array(graph.classes)[graph.labels]
    shown = np.isin(truth, KNOWN) & (np.arange(len(graph)) % 2 == 0)
    nodes = pd.DataFrame(
        {"id": graph.ids, "text": graph.texts, "label": np.where(shown, truth, "")}
    )
    edges = pd.DataFrame(np.array(graph.ids)[graph.edges], columns=["source", "target"])
    with TemporaryDirectory() as scratch:
        encoder, outliers = save_encoder(Path(scratch, "encoder")), Path(scratch, "outliers.csv")
        example_outliers().to_csv(outliers, index=False)
        network = {"epochs": 150, "hidden": 8}
        detectors = {
            "blend": Detector(encoder=encoder).fit(nodes, edges, outliers=outliers),
            "gnnsafe": Detector("gnnsafe", encoder=encoder, gnn=network).fit(nodes, edges),
        }
        for name, detector in detectors.items():
            first, *others = detector.saved_.groups
            saved = replace(
                detector.saved_,
                groups=[replace(first, name=GROUP_NAME), *others],
                encoder=detector.saved_.encoder.model_copy(update={"model": "encoder"}),
            )
            saved.save(SAVED / name)
        # What that code said, which a method that keeps its models must still say.
        said = pd.concat([detector.flags_, detector.predict(nodes_on("chess", "farming", count=5))])
        said[["id", "p_value", "predicted_class"]].to_csv(SAVED / "gnnsafe.csv", index=False)


if __name__ == "__main__":
    write_with_old_code()
