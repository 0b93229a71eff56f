"""A chart's SVG as a file of a journal's width."""

import io
import re

from constellation_report.analyses.drawing.converter import converter
from constellation_report.analyses.drawing.journals import PIXELS_PER_MM, Journal

_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*"')
_MOST_PIXELS = 60_000_000


def print_figure(svg: str, suffix: str, journal: Journal) -> bytes:
    if suffix == "svg":
        return _resized(svg, journal, journal.width_mm, "mm").encode()
    # vl-convert takes a unit of the SVG for a point.
    svg = _resized(svg, journal, journal.width_mm / 25.4 * 72)
    if suffix == "pdf":
        return converter().svg_to_pdf(svg)
    width, height = _size(svg)
    dpi = min(journal.dpi, 72 * (_MOST_PIXELS / (width * height)) ** 0.5)
    png = converter().svg_to_png(svg, ppi=dpi)
    return png if suffix == "png" else _tiff(png, dpi)


def _size(svg: str) -> tuple[float, float]:
    size = _SIZE.search(svg)
    assert size, "Vega gives every SVG a size"
    return float(size[1]), float(size[2])


def _resized(svg: str, journal: Journal, across: float, unit: str = "") -> str:
    """A chart narrower than the journal's width is centred, and a wider one shrunk."""
    drawn, height = _size(svg)
    width = max(drawn, journal.width_mm * PIXELS_PER_MM)
    left = (drawn - width) / 2
    outer = f'width="{across:g}{unit}" height="{across * height / width:g}{unit}"'
    svg = _SIZE.sub(f'{outer} viewBox="{left:g} 0 {width:g} {height:g}"', svg, count=1)
    backdrop = f'<rect x="{left:g}" width="{width:g}"'
    return svg.replace(f'<rect width="{drawn:g}"', backdrop, 1)


def _tiff(png: bytes, dpi: float) -> bytes:
    from PIL import Image

    buffer = io.BytesIO()
    flat = Image.open(io.BytesIO(png)).convert("RGB")
    flat.save(buffer, "TIFF", compression="tiff_lzw", dpi=(dpi, dpi))
    return buffer.getvalue()
