"""Keeps a saved set current."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from hdfref import _options, _signals
from hdfref._access import Access
from hdfref._options import COMBINE, INDEX, UPDATE, WRITE, Path, UpdateOptions
from hdfref._references import InputReport, Summary, listed, summary_of


@dataclass(frozen=True, kw_only=True)
class Update:
    """What `update` came to."""

    added: list[str]
    changed: list[str]
    removed: list[str]
    report: InputReport
    summary: Summary | None
    """What was written, or would be. None if the set was up to date."""


def update(
    path: Path, inputs: Path | Iterable[Path] = (), **options: Unpack[UpdateOptions]
) -> Update:
    """Make the saved set at `path` equal to what `combine` would give now.

    `inputs` replace those that the set remembers, and options change its recipe. They are the
    command's flags.
    """
    _options.check(options, UpdateOptions.__annotations__)
    given = {**options, "inputs": [os.path.expanduser(each) for each in listed(inputs)]}
    groups = (_options.of(group, given) for group in (UPDATE, INDEX, COMBINE, WRITE))
    with _signals.unwinding():
        done = Access(options).context.update(os.path.expanduser(path), *groups)
    report, summary = InputReport(**done.pop("report")), done.pop("summary")
    return Update(**done, report=report, summary=summary and summary_of(summary))
