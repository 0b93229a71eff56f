"""Runs the topics and prints one Markdown table."""

import importlib
import inspect
import pkgutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from benchmarks import topics
from benchmarks.harness import Bench, MissingPeer
from benchmarks.rows import HEADER, MISSED, WRONG, Row, Skipped, markdown

TOPICS = [module.name for module in pkgutil.iter_modules(topics.__path__)]


def run_case(case: Callable[[Bench], Iterable[Row]], quick: bool, cpu: bool) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        (scratch := Path(folder, "work")).mkdir()
        try:
            yield from case(Bench(scratch, quick, cpu))
        except MissingPeer as missing:
            title = (inspect.getdoc(case) or case.__name__).splitlines()[0]
            yield Skipped(title.rstrip("."), str(missing))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(TOPICS))
@click.option("--quick", is_flag=True, help="Small inputs; a missed goal is not a failure.")
@click.option("--cpu", is_flag=True, help="Count CPU time, for use on a busy machine.")
@click.option("--case", "only", default="", help="Only the cases whose function name holds this.")
def main(names: tuple[str, ...], quick: bool, cpu: bool, only: str) -> None:
    """Time the named topics, or all. The status is 1 if answers differ or a goal is missed."""
    click.echo(markdown(HEADER))
    click.echo(markdown("---" for _ in HEADER))
    verdicts = set()
    for name in names or TOPICS:
        cases = importlib.import_module(f"{topics.__name__}.{name}").CASES
        for case in (case for case in cases if only in case.__name__):
            for row in run_case(case, quick, cpu):
                click.echo(markdown(row.cells()))
                verdicts.add(row.verdict)
    sys.exit(WRONG in verdicts or (MISSED in verdicts and not quick))


if __name__ == "__main__":
    main()
