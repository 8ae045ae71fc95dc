"""Drawing on a bitmap along a time axis."""

import io
import math
from collections.abc import Iterator
from functools import cache

from PIL import Image, ImageDraw, ImageFont

WIDTH, MARGIN = 1400, 28
LEFT, RIGHT = 290, WIDTH - MARGIN
PAPER, INK, QUIET, RULE = "#ffffff", "#1b1f24", "#57606a", "#d5dbe1"
SMALL = 18

Box = tuple[float, float, float, float]
_HATCH_PITCH = 10


class Canvas:
    def __init__(self, height: int, window: tuple[float, float]) -> None:
        self._image = Image.new("RGB", (WIDTH, height), PAPER)
        self.pen = ImageDraw.Draw(self._image)
        self.start, self.end = window

    def x(self, t: float) -> int:
        share = (t - self.start) / (self.end - self.start)
        return round(LEFT + min(max(share, 0), 1) * (RIGHT - LEFT))

    def shows(self, start: float, end: float) -> bool:
        return end >= self.start and start <= self.end

    def ticks(self) -> Iterator[tuple[float, str]]:
        least = (self.end - self.start) / 10
        power = 10.0 ** math.floor(math.log10(least))
        step = next((power * n for n in (1, 2, 5) if power * n >= least), power * 10)
        digits = max(0, -math.floor(math.log10(step) + 1e-9))
        for n in range(math.ceil(self.start / step), math.floor(self.end / step) + 1):
            yield n * step, f"{n * step:.{digits}f} s"

    def text(
        self,
        x: float,
        y: float,
        text: str,
        colour: str = INK,
        size: int = SMALL,
        anchor: str = "lm",
    ) -> None:
        self.pen.text((x, y), _ascii(text), colour, _font(size), anchor)

    def centred(self, start: float, end: float, y: float, text: str, colour: str) -> None:
        half = width_of(text, 22) / 2
        x = min(max((self.x(start) + self.x(end)) / 2, LEFT + half), RIGHT - half)
        for nudge in (0, 1):  # the built-in font has no bold
            self.text(x + nudge, y, text, colour, 22, "mm")

    def box(self, box: Box, fill: str | None, outline: str | None = None) -> None:
        self.pen.rectangle(_ordered(box), fill, outline)

    def hatch(self, box: Box, colour: str, slant: int = 1) -> None:
        """Stripes that rise (1), fall (-1) or lie flat (0)."""
        left, top, right, bottom = _ordered(box)
        stripes = _stripes(slant, self._image.height).crop((left, top, right, bottom))
        self._image.paste(colour, (left, top), stripes)

    def dashes(self, x0: float, y0: float, x1: float, y1: float, colour: str, width: int) -> None:
        """A level or upright dashed line, in step with its neighbours."""
        left, top, right, bottom = _ordered((x0, y0, x1, y1))
        start, end = (left, right) if y0 == y1 else (top, bottom)
        for at in range(start - start % 14, end, 14):
            a, b = max(at, start), min(at + 8, end)
            if a < b:
                self.pen.line((a, y0, b, y0) if y0 == y1 else (x0, a, x0, b), colour, width)

    def png(self, height: int) -> bytes:
        buffer = io.BytesIO()
        self._image.crop((0, 0, WIDTH, height)).save(buffer, "PNG", compress_level=3)
        return buffer.getvalue()


def width_of(text: str, size: int = SMALL) -> float:
    return _font(size).getlength(_ascii(text))


def shortened(text: str, room: float, size: int = SMALL, keep: int = 0) -> str:
    """The text cut to fit, with its last `keep` characters kept."""
    width = width_of(text, size)
    if width <= room:
        return text
    tail = text[len(text) - keep :]
    length = int(len(text) * room / width)
    while length > 0 and width_of(f"{text[:length]}...{tail}", size) > room:
        length -= 1
    return f"{text[:length]}...{tail}"


def wrapped(text: str, room: float, size: int, most: int) -> list[str]:
    lines = [""]
    for word in text.split():
        longer = f"{lines[-1]} {word}".lstrip()
        if lines[-1] and len(lines) < most and width_of(longer, size) > room:
            lines.append(word)
        else:
            lines[-1] = longer
    return [shortened(line, room, size) for line in lines]


def _ordered(box: Box) -> tuple[int, int, int, int]:
    (left, right), (top, bottom) = sorted(box[::2]), sorted(box[1::2])
    return round(left), round(top), round(max(right, left + 1)), round(bottom)


def _ascii(text: str) -> str:
    """The built-in font has little else."""
    return text.replace("·", "|").encode("ascii", "replace").decode()


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@cache
def _stripes(slant: int, height: int) -> Image.Image:
    mask = Image.new("1", (WIDTH, height))
    pen = ImageDraw.Draw(mask)
    for at in range(-height, WIDTH + height, _HATCH_PITCH):
        pen.line((at, height, at + slant * height, 0) if slant else (0, at, WIDTH, at), 1)
    return mask
