"""The layer itself, with its real networks, on drawn clips."""

import subprocess
import sys
from fractions import Fraction
from importlib.util import find_spec

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support import require
from tocai.extractors.analysis import analyze_media

RATE = 8
CREDITS = ("Directed by", "Grace Hopper", "Edited by", "Alan Turing")


@pytest.fixture(scope="module", autouse=True)
def networks():
    require(find_spec("rapidocr") and find_spec("onnxruntime"), "the extra `content`")


def drawn(lines, time=0.0):
    rows, columns = np.mgrid[:360, :640]
    ground = 70 + 40 * np.sin((columns + 60 * time) / 45) * np.cos(rows / 60)
    image = Image.fromarray(ground.astype(np.uint8)).convert("RGB")
    for place, text in lines:
        ImageDraw.Draw(image).text(place, text, "white", ImageFont.load_default(22))
    return image


def film(path, times, lines_at):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast"}, width=640, height=360)
        for time in times:
            frame = av.VideoFrame.from_image(drawn(lines_at(time), time))
            frame.pts, frame.time_base = round(time * RATE), Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def match(time):
    yield (20, 16), f"ARS {0 if time < 7 else 1} - 0 CHE"
    yield (230, 16), f"47:{10 + int(time)}"
    if not 5 <= time < 8:
        yield (540, 16), "SPORT"
    if 2 <= time < 5:
        yield (60, 290), "Ada Lovelace"


def stacked(time):
    yield from (((20, 16), "Ajax"), ((20, 44), "Sparta"), ((190, 44), "0"))
    yield (190, 16), "0" if time < 2 else "1"


def read(path, workers=1):
    return analyze_media(path, only="screen-text", workers=workers).description.segments


def seconds(span):
    return pytest.approx((float(span.start), float(span.end)), abs=0.3)


def squeezed(segment):
    return segment.text.replace(" ", "")


@pytest.fixture(scope="module")
def broadcast(tmp_path_factory):
    path = film(tmp_path_factory.mktemp("text") / "match.mp4", np.arange(0, 14, 1 / RATE), match)
    return path, read(path)


def test_a_name_caption_is_one_segment_with_its_time_and_region(broadcast):
    (name,) = (each for each in broadcast[1] if each.text == "Ada Lovelace")
    assert (name.kind, name.layer, seconds(name.span)) == ("text", "screen-text", (2, 5))
    box = name.region
    assert (box.x, box.y, box.width, box.height) == pytest.approx((58, 290, 140, 26), abs=10)
    assert name.confidence > 0.9


def test_a_score_changes_and_its_clock_stays_one_segment(broadcast):
    scores = [(squeezed(each), seconds(each.span)) for each in broadcast[1] if "ARS" in each.text]
    assert scores == [("ARS0-0CHE", (0, 7)), ("ARS1-0CHE", (7, 14))]
    clocks = [(each.text, each.label, seconds(each.span)) for each in broadcast[1] if ":" in each.text]
    assert clocks == [("47:10", "clock", (0, 14))]


def test_a_logo_that_goes_and_returns_is_one_segment(broadcast):
    (logo,) = (each for each in broadcast[1] if each.text == "SPORT")
    assert (logo.label, list(map(seconds, logo.mask))) == ("logo", [(0, 5), (8, 14)])


def test_workers_change_nothing_and_little_is_read(broadcast, monkeypatch):
    from tocai.extractors.screen_text.networks import Networks

    readings, original = [], Networks.read
    monkeypatch.setattr(Networks, "read", lambda *given: readings.append(1) or original(*given))
    assert read(broadcast[0], workers=2) == broadcast[1]
    assert len(readings) < 2 * 14  # a frame a second would take 42


def test_each_rolling_credit_is_read_once(tmp_path):
    def credits(time):
        return [((240, 370 + 40 * row - 90 * time), text) for row, text in enumerate(CREDITS)]

    found = read(film(tmp_path / "credits.mp4", np.arange(0, 6, 1 / RATE), credits))
    assert [(each.text, each.label) for each in found] == [(text, "rolling") for text in CREDITS]
    assert all(each.span.duration > 3 for each in found)


def test_slides_of_one_frame_each(tmp_path):
    slides = {0: "Harbour bridge", 10: "Tidal power", 20: "", 21: ""}
    found = read(film(tmp_path / "talk.mp4", slides, lambda time: [((100, 100), slides[time])]))
    assert [(s.text, seconds(s.span)) for s in found] == [
        ("Harbour bridge", (0, 10)),
        ("Tidal power", (10, 20)),
    ]


def test_a_still_is_read_where_opencv_cannot_load(tmp_path):
    drawn([((100, 100), "Harbour bridge"), ((100, 200), "Opened 1932")]).save(tmp_path / "card.png")
    program = (
        "import sys; sys.modules['cv2'] = None; from tocai.cli.main import main;"
        "sys.argv[1:] = ['analyze', 'card.png', '--with', 'screen-text', '-o', 'card.xml']; main()"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    xml = (tmp_path / "card.xml").read_text()
    assert xml.count('xsi:type="ImageTextType"') == 2
    assert xml.index("<Text>Harbour bridge</Text>") < xml.index("<Text>Opened 1932</Text>")


def test_a_figure_that_changes_has_not_rolled_to_its_twin(tmp_path):
    lines = read(film(tmp_path / "stacked.mp4", np.arange(0, 4, 1 / 4), stacked))
    figures = [(each.text, each.label, seconds(each.span)) for each in lines if each.text.isdigit()]
    assert figures == [("0", None, (0, 2)), ("0", None, (0, 4)), ("1", None, (2, 4))]


def test_two_figures_on_one_plate_are_two_lines(tmp_path):
    image = drawn([((20, 16), "Ajax"), ((20, 48), "Sparta")])
    ImageDraw.Draw(image).rectangle((120, 14, 150, 78), "white")
    ImageDraw.Draw(image).text((128, 16), "2\n1", "black", ImageFont.load_default(22), spacing=10)
    image.save(tmp_path / "score.png")
    assert [each.text for each in read(tmp_path / "score.png") if each.text.isdigit()] == ["2", "1"]
