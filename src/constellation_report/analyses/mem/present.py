"""The MEM section of a report."""

from functools import partial
from typing import Any

from constellation_report.analyses.mem.model import MemInputs
from constellation_report.analyses.mem.result import Mem
from constellation_report.analyses.mem.views import heatmaps, wording
from constellation_report.analyses.mem.views.grid import MOST_NAMED_ROWS
from constellation_report.analyses.mem.views.label_figure import draw_labels
from constellation_report.analyses.mem.views.page_data import page_charts, page_data
from constellation_report.analyses.mem.views.similarity_chart import draw_similarity
from constellation_report.analyses.mem.views.tables import tables
from constellation_report.analyses.section import Figure, Section


def present(result: Mem, inputs: MemInputs) -> Section:
    return Section(
        view="mem/view",
        title="Cell populations",
        design=wording.design(inputs),
        headline=wording.headline(result),
        tables=tables(result),
        figures=_figures(result, inputs),
        charts=partial(page_charts, result),
        data=page_data(result, inputs),
        methods=wording.methods(result, inputs),
        citations=(wording.CITATION,),
        notices=result.notices,
        settings=_settings(result, inputs),
    )


def _figures(result: Mem, inputs: MemInputs) -> tuple[Figure, ...]:
    legends = wording.legends(result, inputs)
    drawings = {
        "mem_heatmap": ("MEM scores", partial(heatmaps.draw_heatmap, result, "scores")),
        "mem_labels": ("MEM labels", partial(draw_labels, result)),
        "mem_medians": ("Marker medians", partial(heatmaps.draw_heatmap, result, "medians")),
        "mem_similarity": ("Similarity of populations", partial(draw_similarity, result)),
    }
    if result.populations > MOST_NAMED_ROWS:
        del drawings["mem_labels"]
    if result.populations == 1:
        del drawings["mem_similarity"]
    return tuple(
        Figure(name, title, legends[name], draw) for name, (title, draw) in drawings.items()
    )


def _settings(result: Mem, inputs: MemInputs) -> dict[str, Any]:
    return result.settings.model_dump(mode="json", exclude={"cells", "exclude"}) | {
        "markers": list(result.markers),
        "cofactor": result.transform.cofactor or "none",
        "compensate": inputs.compensated,
        "iqr_floor": float(f"{result.iqr_floor:.10g}"),
    }
