"""Put the results of a choice's cases back together, each in the rows that chose it."""

from __future__ import annotations

from typing import Any

import numpy as np

from workbench.blocks.domains import Data, Domain, Relation, bulk, subset, take
from workbench.blocks.terms import Term, gather, total
from workbench.blocks.values import Fields, Repeat, Seq, Unknown, Value


def merge(results: list[Value], links: list[Relation]) -> Value:
    """Join values on disjoint subsets of a domain. Rows in none of them get zeros."""
    known = [i for i, result in enumerate(results) if not isinstance(result, Unknown)]
    if not known:
        return Unknown()
    results, links = [results[i] for i in known], [links[i] for i in known]
    match results[0]:
        case Term():
            return total(list(map(gather, results, links)))
        case Fields(_, names):
            columns = zip(*(result.values for result in results), strict=True)
            return Fields(tuple(merge(list(column), links) for column in columns), names)
        case Data(form=form):
            merged = _merge_data(results, links, None)
            merged.form = form if all(result.form == form for result in results) else None
            return merged
        case Seq():
            return _merge_sequences(results, links)
        case Repeat():
            return Repeat(merge([result.value for result in results], links))
    return results[0]


def _merge_data(results: list[Data], links: list[Relation], otherwise: Any) -> Data:
    def compute(*columns: Any) -> list[Any]:
        merged = [otherwise] * len(columns[0])
        for index, values in zip(columns[: len(links)], columns[len(links) :], strict=True):
            for row, value in zip(np.flatnonzero(index >= 0).tolist(), values, strict=True):
                merged[row] = value
        return merged

    return bulk(compute, *(link.index for link in links), *results)


def _merge_sequences(results: list[Seq], links: list[Relation]) -> Seq:
    lengths = _merge_data([result.domain.lengths for result in results], links, 0)  # type: ignore[misc]
    items = Domain(bulk(np.asarray, lengths))
    item_links = []
    for result, link in zip(results, links, strict=True):
        _, inside = subset(bulk(lambda row: row >= 0, take(link.index, items.up)))
        item_links.append(Relation(inside.index, result.domain, exact=True))
    return Seq(items, merge([result.item for result in results], item_links))
