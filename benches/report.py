"""Keeps the table of docs/performance.md, and draws its chart."""

import math
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

HEADER = "| work | hdfref | against | ratio | target | remarks |\n|---|--:|---|--:|--:|---|\n"


@dataclass
class Result:
    work: str
    seconds: float
    peer: str
    peer_seconds: float
    target: float | None
    remarks: str = ""

    def line(self) -> str:
        ratio = self.peer_seconds / self.seconds
        cells = (
            self.work,
            duration(self.seconds),
            f"{self.peer}, {duration(self.peer_seconds)}",
            f"{ratio:.0f}×" if ratio >= 20 else f"{ratio:.2f}×",
            f"{self.target:g}×" if self.target else "",
            self.remarks,
        )
        return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def record(results: list[Result], docs: Path) -> None:
    page = docs / "performance.md"
    before, after = page.read_text().split(HEADER)
    table = re.match(r"(?:\|.*\n)*", after)
    old = table[0] if table else ""
    lines = {cells_of(line)[0]: line for line in old.splitlines()}
    for result in results:
        lines[result.work] = result.line()
        print(result.line(), flush=True)
    page.write_text(
        before + HEADER + "".join(f"{it}\n" for it in lines.values()) + after[len(old) :]
    )
    rows = [cells_of(line) for line in lines.values()]
    (docs / "performance.svg").write_text(chart([row for row in rows if row[4]]))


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
