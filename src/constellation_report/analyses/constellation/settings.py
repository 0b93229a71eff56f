"""The `constellation` section of the settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from constellation_report.inputs.design_settings import DesignSettings, Names, Reference
from constellation_report.project.settings import SectionSettings


def _without_module_prefix(value: Any) -> Any:
    """GenePattern's ssGSEA spells the modes `combine.add` and so on."""
    return value.removeprefix("combine.") if isinstance(value, str) else value


Normalize = Literal["none", "rank", "log", "log.rank"]
Combine = Literal["off", "add", "replace"]
Directions = Literal["both", "positive", "negative"]
Values = Literal["auto", "counts", "linear", "log", "as-is"]
MapRule = Literal["distinct", "strongest"]

DATA_SETTINGS = ("expression", "scores", "ranked")
MAP_SETTINGS = ("map", "top_n", "direction", "jaccard_threshold")
"""These change no statistic."""


class SsgseaSettings(SectionSettings):
    weight: float = Field(
        0.75,
        ge=0,
        le=10,
        description="How much more a gene counts when it lies far from the sample's mean. "
        "With 0, only the genes' order counts.",
    )
    normalize: Normalize = Field(
        "none", description="Replaces each sample's values as GenePattern's ssGSEA does."
    )
    min_overlap: int = Field(
        10, ge=1, description="The fewest measured genes that a set needs to be analysed."
    )
    combine: Annotated[Combine, BeforeValidator(_without_module_prefix)] = Field(
        "off",
        description="With `add`, the sets `X_UP` and `X_DN` give a further set `X`, their "
        "difference. `replace` also drops the two halves.",
    )


class ConstellationSettings(DesignSettings):
    alternatives = (DATA_SETTINGS,)

    expression: str | None = Field(
        None, description="Counts or expression: a table of genes by samples, or a folder."
    )
    scores: str | None = Field(
        None, description="A table of gene sets by samples, scored by any method."
    )
    ranked: str | None = Field(
        None,
        description="A ranked list of genes: a `.rnk` file, or the results of DESeq2, edgeR, "
        "limma, Seurat or scanpy. If it holds several clusters, `target` chooses one.",
    )
    values: Values = Field(
        "auto",
        description="What the expression values are: `counts`, `linear` (such as TPM), `log`, or "
        "`as-is` to score them unchanged. By default, the numbers decide.",
    )
    sample: str | None = Field(
        None,
        description="The column that says which donor or sample each cell, lane or run comes "
        "from. Their counts are summed. `none` compares cells one by one.",
    )
    mix_cell_types: bool = Field(
        False,
        description="Sum all of a sample's cells, as bulk RNA-seq would, even if the shares of "
        "their types differ between the classes.",
    )
    reference: Reference = ()
    gene_sets: Names = Field(
        (),
        description="GMT or GMX files, or the built-in `hallmark`, `reactome`, `wikipathways` and "
        "`go-bp`. By default, the project's own files, or else `hallmark`.",
    )
    gene_map: str | None = Field(
        None, description="A table or GTF file that translates the data's gene ids to the sets'."
    )
    select: Names = Field(
        (),
        description="Map only these sets: their names, or a file of names or of another tool's "
        "results. All sets are still tested.",
    )
    select_fdr: float = Field(
        0.25, ge=0, le=1, description="The FDR at which `select` cuts another tool's results."
    )
    map: MapRule = Field(
        "distinct",
        description="Which sets are mapped. `distinct` takes the called sets first, spread over "
        "their themes, and skips near-copies. `strongest` takes those with the strongest NMI.",
    )
    top_n: int = Field(
        20,
        ge=1,
        le=200,
        description="How many sets are mapped in each direction. With `select`, all the selected "
        "sets are, up to 100.",
    )
    direction: Directions = Field(
        "both", description="Map the sets that are higher (`positive`), lower (`negative`) or both."
    )
    jaccard_threshold: float = Field(
        0.1,
        ge=0,
        le=1,
        description="Two mapped sets are joined if they share more than this part of their genes.",
    )
    ssgsea: SsgseaSettings = Field(
        SsgseaSettings.model_validate({}), description="How each set is scored in each sample."
    )

    @model_validator(mode="after")
    def _one_kind_of_data(self) -> Self:
        if len(given := [key for key in DATA_SETTINGS if getattr(self, key)]) > 1:
            raise ValueError(f"give {given[0]} or {given[1]}, not both")
        return self
