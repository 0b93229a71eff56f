"""From matched inputs to a constellation: scores, tests, calls, themes and maps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from constellation_report.analyses.constellation.inputs import ConstellationInputs
from constellation_report.analyses.constellation.mapping import with_maps
from constellation_report.analyses.constellation.ranking import (
    genes_test,
    in_ranked_order,
    rank,
    samples_test,
)
from constellation_report.analyses.constellation.result import Constellation, TestedSets
from constellation_report.analyses.constellation.scoring import (
    ChosenSets,
    choose_sets,
    combined,
    listed_sets,
    score_gene_sets,
)
from constellation_report.analyses.constellation.themes import with_themes
from constellation_report.errors import InputError
from constellation_report.notices import Notice, count, examples, notice_of
from constellation_report.runtime.workers import Workers
from constellation_report.stats.linear_model import moderated_test

_GENE_COLUMNS = ["gene", "symbol", "mean", "log2_fold_change", "t", "p", "fdr"]


def compute(inputs: ConstellationInputs, workers: Workers) -> Constellation:
    return with_maps(analyse(inputs, workers), inputs.settings, workers)


def analyse(inputs: ConstellationInputs, workers: Workers) -> TestedSets:
    """Make every test that the inputs allow. The result's notices include the inputs' own."""
    design, fdr = inputs.design, inputs.settings.fdr
    chosen, scores = _sets_and_scores(inputs, workers)
    genes = _ranked_genes(inputs, scores)
    by_genes = None if genes is None else genes_test(genes, chosen, workers)
    by_samples, notices = None, [*inputs.notices, *chosen.notices]
    if design and scores is not None:
        by_samples = samples_test(scores, design, fdr, workers)
        notices += by_samples.notices
    notices += _unscored(inputs.selected or (), chosen.sets.names)
    tested = TestedSets(
        gene_sets=chosen.sets,
        ranking=rank(chosen.sets, by_samples, by_genes, fdr),
        fdr=fdr,
        design=design,
        scores=scores,
        adjusted=by_samples.adjusted if by_samples else None,
        genes=genes,
        statistic=inputs.ranked_by or "moderated t",
        leading_edges=by_genes.leading_edges if by_genes else None,
        label=inputs.label,
        reference=inputs.reference,
        preparation=inputs.preparation,
        qc=inputs.qc,
        collections=inputs.collections,
        organism=inputs.organism,
        gene_method=inputs.gene_method,
        selected=inputs.selected,
        used=inputs.used,
        notices=tuple(dict.fromkeys(notices)),
    )
    return with_themes(tested)


def _ranked_genes(inputs: ConstellationInputs, scores: pd.DataFrame | None) -> pd.DataFrame | None:
    """`genes.tsv`: the user's list, or each gene's moderated t as limma gives it."""
    if inputs.ranked is not None:
        return in_ranked_order(inputs.ranked[_GENE_COLUMNS])
    if not (inputs.genes and inputs.design) or scores is None:
        return None
    genes, values = inputs.genes, inputs.genes.values
    # A sample with no scores, such as a constant one, would distort every gene's test.
    if not (scored := scores.notna().any()).all():
        values = values.loc[:, scored].reindex(columns=values.columns)
    means = values.mean(axis=1).to_numpy()
    trend = means if genes.trend else None
    test = moderated_test(
        values.to_numpy(float), inputs.design.model, weights=genes.weights, trend=trend
    )
    names = genes.values.index, genes.names["symbol"].to_numpy()
    columns = (*names, means, test.effect, test.statistic, test.p, test.fdr)
    index = pd.Index(genes.names["set_name"].to_numpy(), object)
    return in_ranked_order(pd.DataFrame(dict(zip(_GENE_COLUMNS, columns, strict=True)), index))


def _sets_and_scores(
    inputs: ConstellationInputs, workers: Workers
) -> tuple[ChosenSets, pd.DataFrame | None]:
    """The scores are of the comparison's samples, though others may have been scored with them."""
    options, sets, expression = inputs.settings.ssgsea, inputs.gene_sets, inputs.expression
    if inputs.ranked is not None:
        return choose_sets(sets, inputs.ranked.index, options.min_overlap, options.combine), None
    if inputs.scores is not None:
        return combined(listed_sets(sets, inputs.scores.index), "off"), inputs.scores
    assert expression is not None
    assert inputs.design
    score = partial(score_gene_sets, expression, sets, workers=workers, **options.model_dump())
    shared = score() if inputs.scoring_key is None else workers.once(inputs.scoring_key, score)
    # By position: the comparison that did the scoring may call the samples by other names.
    scores = shared.scores.set_axis(expression.columns, axis=1)[inputs.design.samples]
    return replace(shared.chosen, notices=replace(shared, scores=scores).notices), scores


def _unscored(selected: Sequence[str], tested: pd.Index) -> list[Notice]:
    absent = tuple(name for name in selected if name not in tested)
    if selected and len(absent) == len(selected):
        raise InputError(
            f"none of the selected gene sets has enough measured genes ({examples(selected)}).",
            f"Select among the sets that do, such as {examples(tested, 3)}.",
            setting="constellation.select",
        )
    text = f"Not analysed, so not mapped: {count(len(absent), 'selected gene set')}."
    return notice_of(text, absent)
