"""The `experiments` section of the config."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from straynode.research.report.experiments.paper import METHODS

ExperimentName = Literal["table1", "table2", "table3", "figure5", "figure6", "figure7", "figure8"]
Part = Literal["HOOD", "IDG", "EC", "FT"]


class Experiment(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    datasets: list[str] | None = Field(
        default=None,
        min_length=1,
        description="By default those of `detection.datasets` that the paper used for it, or "
        "else the first. `table1` takes them all.",
    )
    llms: list[str] | None = Field(default=None, description="By default `detection.llms`.")
    seeds: list[NonNegativeInt] | None = Field(
        default=None, min_length=1, description="By default `detection.seeds`."
    )
    regime: Literal["abundant", "rare", "unseen"] = Field(
        default="abundant", description="The paper's is `abundant`."
    )


class Table1(Experiment):
    methods: list[str] = Field(
        default=list(METHODS), min_length=1, description="Detectors, besides `detection.methods`."
    )


class Table2(Experiment):
    without: list[Part] = Field(
        default=list(get_args(Part)),
        description="Parts to leave out, one a row. HOOD and IDG each have the LLM write anew.",
    )


class Figure6(Experiment):
    share: list[Annotated[float, Field(gt=0)]] = Field(
        default=[0.01, 0.05, 0.1, 0.2, 0.3], min_length=1, description="Values of `outliers.share`."
    )
    limit: PositiveInt | None = Field(
        default=None,
        description="Replaces `outliers.limit`, which may cut the larger shares short.",
    )


class Figure7(Experiment):
    weight: list[Annotated[float, Field(ge=0)]] = Field(
        default=[0.001, 0.01, 0.1, 1],
        description="Values of lambda. An empty list leaves a sweep out.",
    )
    categories_per_class: list[PositiveInt] = Field(
        default=[1, 2, 3, 4, 5], description="Values of K."
    )
    neighbours: list[NonNegativeInt] = Field(default=[1, 3, 5, 7, 9], description="Values of L.")
    eta: list[Annotated[int, Field(ge=1, le=5)]] = Field(
        default=[1, 2, 3, 4, 5], description="Values of eta."
    )


class Experiments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    table1: Table1 = Field(default=Table1(), description="Every detector on every data set.")
    table2: Table2 = Field(
        default=Table2(), description="LLMGuard against controls, and without each of its parts."
    )
    table3: Experiment = Field(default=Experiment(), description="Edge predictors against the LLM.")
    figure5: Experiment = Field(
        default=Experiment(), description="Energy densities, for the first seed."
    )
    figure6: Figure6 = Field(default=Figure6(), description="The share of outliers.")
    figure7: Figure7 = Field(default=Figure7(), description="Lambda, K, L and eta.")
    figure8: Experiment = Field(
        default=Experiment(), description="t-SNE of outliers, for the first seed."
    )
