"""How a user's texts become a detector's texts and vectors, at the fit and ever after."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from straynode.encode.own import check_width, read_vectors
from straynode.encode.spec import EncoderSpec, encoder_of_format_1
from straynode.encode.texts import embed_texts
from straynode.errors import InputError
from straynode.graph.spec import TableOptions
from straynode.text.cleaner import Cleaner

# Two precisions of one model agree far better than this, and two models far worse.
SAME_ENCODER = 0.98


@dataclass(frozen=True)
class Reading:
    """With no `cleaner`, texts are taken as they are.

    With no `encoder` the vectors are the user's own, and `column` is where the fit found them.
    """

    cleaner: Cleaner | None
    encoder: EncoderSpec | None
    column: str | None = None

    def clean(self, texts: list[str]) -> list[str]:
        return list(map(self.cleaner.clean, texts)) if self.cleaner else texts

    def read(
        self,
        texts: list[str],
        width: int,
        cache: Path | None = None,
        own: np.ndarray | None = None,
        whose: str = "the new nodes",
    ) -> tuple[list[str], np.ndarray]:
        """The cleaned texts and their vectors, which are `own` if there is no encoder."""
        self.check_source(own is not None, whose)
        cleaned = self.clean(texts)
        if own is not None:
            check_width(own, width, whose)
            return cleaned, own
        assert self.encoder is not None
        return cleaned, embed_texts(cleaned, self.encoder, cache)

    def check_encoder(self, text: str, vector: np.ndarray) -> None:
        """Embed a text of the fit again, to show that new vectors will be like the fit's."""
        if self.encoder is None:
            return
        again = embed_texts([text], self.encoder, None)[0]
        if again.shape != vector.shape or again @ vector < SAME_ENCODER:
            raise InputError(
                f"the encoder {self.encoder.model} has changed since the detector was fitted: "
                "restore it, or fit the detector again"
            )

    def own_vectors(
        self, nodes: Any, ids: list[str], table: TableOptions, embeddings: Any, column: str | None
    ) -> np.ndarray | None:
        """New nodes' own vectors, which by default are in the column that the fit read."""
        if embeddings is not None:
            self.check_source(True)
            return read_vectors(embeddings, ids, table, column or self.column)
        self.check_source(bool(column := column or self.column))
        return read_vectors(nodes, ids, table, column) if column else None

    def moved_to(self, model: str) -> Self:
        """The same, with a local encoder that is now in the folder `model`."""
        if self.encoder is None:
            raise InputError("the detector was fitted on your own embeddings, and has no encoder")
        return replace(self, encoder=self.encoder.model_copy(update={"model": model}))

    def check_source(self, own: bool, whose: str = "the new nodes") -> None:
        if self.encoder is None and not own:
            raise InputError(
                f"the detector was fitted on your own embeddings, so {whose} need theirs: give "
                "`embeddings` or `embedding_column`"
            )
        if self.encoder is not None and own:
            raise InputError(
                f"the detector embeds texts with {self.encoder.model}, and takes no other "
                "embeddings: leave them out, or fit it again on yours"
            )

    def to_json(self) -> dict[str, Any]:
        """A local encoder's path is made absolute, so that the detector can be moved."""
        encoder = self.encoder.model_dump() if self.encoder else None
        if encoder and (local := Path(encoder["model"])).is_dir():
            encoder["model"] = str(local.resolve())
        cleaner = self.cleaner.to_json() if self.cleaner else None
        return {"encoder": encoder, "embedding_column": self.column, "cleaner": cleaner}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        """`saved` may be a detector's whole description. Earlier ones name no precision."""
        if saved.get("format") == 1:
            return cls(None, encoder_of_format_1(saved["encoder"]))
        return cls(
            saved["cleaner"] and Cleaner.from_json(saved["cleaner"]),
            saved["encoder"] and EncoderSpec(**{"precision": "float"} | saved["encoder"]),
            saved["embedding_column"],
        )
