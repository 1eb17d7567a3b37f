"""One look at the screen. Areas are in the pixels of its small grey copy."""

from fractions import Fraction
from functools import cached_property
from math import sqrt

from tocai.extractors.passes.full_frames import FullFrame
from tocai.extractors.picture.pixels import Pixels
from tocai.extractors.screen_text.areas import Area, Size
from tocai.extractors.screen_text.networks import STRIDE, Networks
from tocai.extractors.screen_text.strokes import Grey
from tocai.extractors.screen_text.wording import Wording

STEP = Fraction(1, 4)  # seconds from one look to the next
GREY_PIXELS = 640 * 360
_LONGEST_SIDE = 4096
_DOUBTFUL = 0.95


def fitted(shape: Size, pixels: float, multiple: int) -> Size:
    """A size of nearly that shape and that many pixels."""
    scale = min(sqrt(pixels / (shape[0] * shape[1])), _LONGEST_SIDE / max(shape))
    width, height = (max(1, round(side * scale / multiple)) * multiple for side in shape)
    return width, height


class Look:
    def __init__(self, frame: FullFrame, size: Size, networks: Networks) -> None:
        self._frame, self.size, self._networks = frame, size, networks
        self.grey = frame.grey(size)

    def find(self, pixels: float, bands: list[tuple[int, int]] | None = None) -> list[Area]:
        """The lines that lie wholly within these rows, when the picture is scaled to so many pixels."""
        width, height = size = fitted(self.size, pixels, STRIDE)
        picture, found = self._frame.pixels(size), []
        for top, bottom in bands or [(0, self.size[1])]:
            band = Area(0, top, self.size[0], bottom).scaled(self.size, size)
            rows = min(band.height + -band.height % STRIDE, height)
            first = min(max(band.top - (rows - band.height) // 2, 0), height - rows)
            for area in self._networks.find(picture[first : first + rows]):
                is_cut = (area.top < 0 < first) or (area.bottom > rows and first + rows < height)
                if not is_cut:
                    found.append(area.moved(0, first).scaled((width, height), self.size))
        return [area for area in found if min(area.width, area.height) >= 4]

    def read(self, area: Area) -> Wording:
        height, width, _ = self._whole.shape
        line = self._whole[area.scaled(self.size, (width, height)).slices]
        return self._networks.read(line) if line.size else Wording("", 0)

    def read_lines(self, area: Area) -> list[tuple[Area, Wording]]:
        """Two lines of a tightly set title, or a score's two figures, are found as one and read badly."""
        whole = self.read(area)
        is_title = area.height > self.size[1] / 6 and area.width < 4 * area.height
        if whole.confidence < _DOUBTFUL and (is_title or area.width < area.height):
            half = round(0.54 * area.height)
            halves = area._replace(bottom=area.top + half), area._replace(top=area.bottom - half)
            lines = [(each, self.read(each)) for each in halves]
            if all(line.is_legible and (len(line.key) > 2 or line.text.isdigit()) for _, line in lines):
                return lines if not lines[0][1].says_the_same(whole) else [(area, whole)]
        return [(area, whole)]

    def read_earlier(self, grey: Grey, area: Area) -> Wording:
        return self._networks.read(grey[area.slices][..., None].repeat(3, axis=2))

    @cached_property
    def _whole(self) -> Pixels:
        return self._frame.pixels()
