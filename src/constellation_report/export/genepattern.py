"""One comparison with no project, leaving the files that GenePattern's ConstellationMap does."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from constellation_report.analyses.constellation.compute import compute
from constellation_report.analyses.constellation.present import section
from constellation_report.analyses.constellation.reading.loading import load
from constellation_report.analyses.constellation.result import Constellation
from constellation_report.analyses.constellation.settings import ConstellationSettings
from constellation_report.analyses.interface import Context, Files
from constellation_report.atomic import scratch_folder
from constellation_report.building.site_folder import (
    FRONT_PAGE,
    Manifest,
    SiteFolder,
    Written,
    checksums,
    names_in,
)
from constellation_report.errors import InputError, contained, renaming_settings
from constellation_report.inputs.design import Design
from constellation_report.inputs.named_sets import sets_file
from constellation_report.project.settings import validated
from constellation_report.project.survey import checksum
from constellation_report.report.contents import InputFile, Report
from constellation_report.report.figures import open_press
from constellation_report.report.write import write_report
from constellation_report.runtime.progress import Progress
from constellation_report.runtime.workers import Workers, open_workers

_AS_THE_MODULE = {"values": "as-is", "map": "strongest"}
"""GenePattern scores the values as they are, and maps the sets of highest NMI."""
_FLAGS = {
    "target": "--target.class",
    "column": "--target.class",
    "gene_sets": "--gene.sets.database",
    "top_n": "--top.n",
    "jaccard_threshold": "--jaccard.threshold",
}
"""There is no settings file, so a message names the flag in place of the setting."""
_NODE_COLUMNS = {
    "Gene.Set.Name": "String",
    "x": "double",
    "y": "double",
    "gene.set.size": "int",
    "url": "String",
}
_EDGE_COLUMNS = {
    "Index1": "int",
    "x1": "double",
    "y1": "double",
    "Index2": "int",
    "x2": "double",
    "y2": "double",
    "Jaccard": "double",
}
_CARD_URL = "http://www.broadinstitute.org/gsea/msigdb/cards/{}.html"


@dataclass(frozen=True)
class Job:
    gct: Path
    cls: Path
    gene_sets: str
    """A file, or the name of an MSigDB collection."""
    settings: Mapping[str, object]
    image_format: str


def run_job(job: Job, out: Path, jobs: int | None, progress: Progress) -> Constellation:
    """Write our own report into `out`, and the module's files beside it."""
    site = SiteFolder(out)
    _require_room(site)
    with scratch_folder() as drafts, contained(job.gct), renaming_settings(_FLAGS):
        files = {"matrix": (job.gct,), "phenotype": (job.cls,), "gene_sets": (_gene_sets(job),)}
        settings = validated(ConstellationSettings, {**job.settings, **_AS_THE_MODULE})
        with open_workers(jobs, progress=progress) as workers:
            result = _draft_report(files, settings, drafts, workers)
        module_files = _module_files(result, job, _stem(files["gene_sets"][0]), drafts)
        with site.locked(progress):
            _require_room(site)
            written = Written(files=checksums(drafts, names_in(drafts)))
            site.install(drafts, site.manifest(), Manifest(written))
            # As the module does, these replace their namesakes and outlast a run with other names.
            for name, contents in module_files.items():
                (out / name).write_bytes(contents)
    return result


def _require_room(site: SiteFolder) -> None:
    if site.path.exists() and not site.path.is_dir():
        raise InputError("this is a file.", "Give --out a folder.", path=site.path)
    manifest = site.manifest()
    if manifest.reports:
        raise InputError("this is a project's site.", "Choose another --out.", path=site.path)
    site.require_room([FRONT_PAGE], manifest)


def _gene_sets(job: Job) -> Path:
    # The module's menu gives each collection as an address on GenePattern's own server.
    name = job.gene_sets.rpartition("/")[2] if "://" in job.gene_sets else job.gene_sets
    return sets_file(name)


def _draft_report(
    files: Files, settings: ConstellationSettings, folder: Path, workers: Workers
) -> Constellation:
    with open_press(workers.jobs) as press:
        inputs = load(files, settings, Context(), workers)
        result = compute(inputs, workers)
        report = Report(
            title=f"{_stem(files['matrix'][0])}: {_design(result).target}",
            sections={"constellation": section(result, settings, Context())},
            inputs=tuple(
                InputFile("constellation", role, path.name, checksum(path))
                for role, (path,) in files.items()
            ),
        )
        write_report(report, folder, press, workers)
    return result


def _module_files(result: Constellation, job: Job, database: str, report: Path) -> dict[str, bytes]:
    target = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", _design(result).target)
    prefix = f"{_stem(job.gct)}.{database}.{target}"
    files = {
        f"{prefix}.REPORT.txt": _report_text(result).encode(),
        "Visualizer.html": (report / FRONT_PAGE).read_bytes(),
    }
    for kind, text in _odf_texts(result, job, database).items():
        files[f"ConstellationMap.plot.data.{kind}.odf"] = text.encode()
    suffix = job.image_format.lower()
    figures = {
        "HEATMAP": "heatmap",
        "CONSTELLATION_MAP": f"constellation_{result.maps[0].direction}",
    }
    for name, figure in figures.items():
        if (path := report / "figures" / f"{figure}.{suffix}").is_file():
            files[f"{prefix}.{name}.{suffix}"] = path.read_bytes()
    return files


def _design(result: Constellation) -> Design:
    assert result.design, "the module's inputs always have samples"
    return result.design


def _stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


def _report_text(result: Constellation) -> str:
    """`REPORT.txt`: every set, the strongest in the mapped direction first."""
    table = result.ranking.table
    if result.maps[0].direction == "negative":
        table = table.sort_values("nmi", kind="stable")
    auc = table["auc"]
    numbers = pd.DataFrame(
        {
            "NMI": table["nmi"],
            "AUC": auc.where(auc >= 0.5, auc - 1),
            "AUC.pval": table["auc_p"] / 2,
            "t.stat": table["t"],
            "t.pval": table["t_p"],
        }
    )
    cells = numbers.map(lambda value: "NA" if np.isnan(value) else f"{value:.4g}")
    if _design(result).continuous:
        cells[["AUC", "AUC.pval"]] = "-"
    rows = cells.set_axis(table["gene_set"]).itertuples()
    # The space after "gene set" is in the module's own header.
    return _lines(map(_row, [("gene set ", *cells.columns), *rows]))


def _odf_texts(result: Constellation, job: Job, database: str) -> Mapping[str, str]:
    """The map's `nodes` and `edges` as ODF 1.0. An edge counts its nodes from 1."""
    set_map = result.maps[0]
    nodes = set_map.nodes[: set_map.mapped]
    radius, angle = (nodes[column].to_numpy(float) for column in ("radius", "angle"))
    points = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    genes = {name: _genes(result, name) for name in nodes["gene_set"]}
    header = [
        f"Dataset File={job.gct.name}",
        f"Class File={job.cls.name}",
        f"Gene Set Database={database}",
        f"Target Class={_design(result).target}",
        f"Jaccard Threshold={result.jaccard_threshold:.15g}",
        f"Direction={'UP' if set_map.direction == 'positive' else 'DOWN'}",
        f"Gene Set Names:{_row(genes)}",
        f"Max Abs Extent={np.abs(points).max(initial=0):.15g}",
        *(f"{name}:{_row(members)}" for name, members in genes.items()),
    ]
    node_rows = [
        (name, *point, len(members), _CARD_URL.format(quote(name, safe="")))
        for (name, members), point in zip(genes.items(), points, strict=True)
    ]
    jaccard = set_map.jaccard[: set_map.mapped, : set_map.mapped]
    edge_rows = [
        (a + 1, *points[a], b + 1, *points[b], f"{jaccard[a, b]:.4g}")
        for a, b in np.argwhere(np.triu(jaccard > result.jaccard_threshold, 1))
    ]
    return {
        "nodes": _odf("Nodes", _NODE_COLUMNS, header, node_rows),
        "edges": _odf("Edges", _EDGE_COLUMNS, header, edge_rows),
    }


def _genes(result: Constellation, name: str) -> list[str]:
    sets = result.gene_sets
    return sorted(sets.genes[sets.members[[sets.names.get_loc(name)]].indices])


def _odf(
    kind: str, columns: Mapping[str, str], shared: Sequence[str], rows: Sequence[Iterable[object]]
) -> str:
    header = [
        f"COLUMN_NAMES:{_row(columns)}",
        f"COLUMN_TYPES:{_row(columns.values())}",
        "Model=ConstellationMap",
        f"Plot Data={kind}",
        *shared,
        f"DataLines={len(rows)}",
    ]
    return _lines(["ODF 1.0", f"HeaderLines={len(header)}", *header, *map(_row, rows)])


def _row(cells: Iterable[object]) -> str:
    """These formats cannot quote, so a tab or a line break in a name becomes a space."""
    texts = (f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells)
    return "\t".join(" ".join(text.replace("\t", " ").splitlines()) for text in texts)


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
