"""The fonts of the plots."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fontTools import subset
from matplotlib.font_manager import FontEntry, findfont, fontManager

_FONT = "DejaVu Sans"
_USUAL = [*range(32, 127), *map(ord, "α−…≤≥")]
_WIDE = ("Noto Sans CJK", "Source Han Sans", "WenQuanYi", "Droid Sans Fallback", "Hiragino Sans")


@contextmanager
def families() -> Iterator[list[str]]:
    """Font families in fallback order: a subset of the font, the whole font, then a CJK one.

    The subset has the usual characters. It saves time, since each PDF reads its fonts whole.
    """
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    wide = sorted({font.name for font in fontManager.ttflist if font.name.startswith(_WIDE)})
    options = subset.Options(hinting=True, legacy_kern=True, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["GPOS", "GSUB", "GDEF", "MATH", "FFTM"]
    with TemporaryDirectory() as folder, subset.load_font(str(findfont(_FONT)), options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=_USUAL)
        subsetter.subset(font)
        small = FontEntry(str(Path(folder, "a.ttf")), name=Path(folder).name)
        font.save(small.fname)
        fontManager.ttflist.insert(0, small)
        try:
            yield [small.name, _FONT, *wide[:1]]
        finally:
            fontManager.ttflist.remove(small)
