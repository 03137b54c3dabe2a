"""Keeps the tables of docs/performance.md, and draws its chart."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path


@dataclass
class Result:
    HEADER = "| work | hdfref | against | ratio | target | remarks |\n|---|--:|---|--:|--:|---|\n"

    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float
    remarks: str = ""

    def cells(self) -> tuple[str, ...]:
        ratio = self.peer_seconds / self.seconds
        shown = f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.2f}×"
        peer = f"{self.peer}, {duration(self.peer_seconds)}"
        return self.work, duration(self.seconds), peer, shown, f"{self.target:g}×", self.remarks


@dataclass
class Growth:
    """The seconds and the peak resident MB, for a workload and for ten times as much."""

    HEADER = "| work | once | ten times | time | memory |\n|---|--:|--:|--:|--:|\n"

    work: str
    once: tuple[float, float]
    tenfold: tuple[float, float]

    def cells(self) -> tuple[str, ...]:
        costs = (f"{duration(time)}, {peak:,.0f} MB" for time, peak in (self.once, self.tenfold))
        factors = (
            f"{more / less:.1f}×" for less, more in zip(self.once, self.tenfold, strict=True)
        )
        return self.work, *costs, *factors


def beside_limit(seconds: float, limit: float, name: str) -> str:
    return f"{seconds / limit:.1f}× {name} ({duration(limit)})"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def record(results: Sequence[Result | Growth], docs: Path) -> None:
    """Replaces the lines of `results`, which are all of one kind, in the table of that kind."""
    page, header = docs / "performance.md", results[0].HEADER
    before, after = page.read_text().split(header)
    table = re.match(r"(?:\|.*\n)*", after)
    old = table[0] if table else ""
    lines = {cells_of(line)[0]: line for line in old.splitlines()}
    for result in results:
        lines[result.work] = f"| {' | '.join(result.cells())} |"
        print(lines[result.work], flush=True)
    page.write_text(
        before + header + "".join(f"{it}\n" for it in lines.values()) + after[len(old) :]
    )
    if header == Result.HEADER:
        (docs / "performance.svg").write_text(chart([cells_of(it) for it in lines.values()]))


def chart(rows: list[list[str]]) -> str:
    """One bar for each ratio on a logarithmic scale, with a mark at its target."""
    left, decade, pitch = 400, 100, 24
    height = pitch * len(rows) + 50

    def x(ratio: str) -> float:
        return round(left + decade * max(0.0, math.log10(float(ratio.rstrip("×")))), 1)

    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    for tick in ("1×", "10×", "100×", "1000×", "10000×"):
        shapes.append(f'<path d="M{x(tick)} 5V{height - 42}" stroke="#ddd"/>')
        shapes.append(f'<text x="{x(tick)}" y="{height - 26}" text-anchor="middle">{tick}</text>')
    for number, (work, _, _, ratio, target, _) in enumerate(rows):
        y = 8 + pitch * number
        label = escape(work.replace("`", ""))
        shapes += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{y}" width="{x(ratio) - left:.1f}" height="17" fill="#2f7fb8"/>',
            f'<path d="M{x(target)} {y - 2}v21" stroke="#c2410c" stroke-width="2"/>',
            f'<text x="{max(x(ratio), x(target)) + 6}" y="{y + 13}">{ratio}</text>',
        ]
    shapes.append(f'<text x="{left}" y="{height - 6}">times as fast; the mark is the target</text>')
    style = 'font-family="sans-serif" font-size="13" fill="#222"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{height}" {style}>'
    return "\n".join([opening, *shapes, "</svg>\n"])
