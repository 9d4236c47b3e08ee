import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from habcast.grid.lattice import Box
from habcast.sources.places.gazetteer import Place, load_places
from habcast.sources.places.parse import MAX_CHARACTERS, terms
from habcast.sources.places.placer import Placer
from habcast.sources.places.resolve import Resolver
from tests.sources.places.island import island

SOUTH_SEA = Box(34, 126.4, 0.03, 0.03, 42, 97)


@pytest.fixture(scope="module")
def resolver():
    invented = [
        Place("새터리", "village", "전남", "여수시", 34.6, 127.7, 1, "villages"),
        Place("새터리", "village", "경남", "거제시", 34.8, 128.6, 1, "villages"),
        Place("동부면", "township", "경남", "거제시", 34.8, 128.6, 5, "villages", "동부면"),
    ]
    return Resolver([*load_places({}), *invented], SOUTH_SEA)


@pytest.fixture(scope="module")
def placer(tmp_path_factory):
    workspace = island(tmp_path_factory.mktemp("island"))
    places = load_places({"names": [workspace.data / "gazetteer/names.csv"]})
    return Placer(places, workspace.coast, workspace.params.grid.region)


def test_a_township_owns_its_own_shore_and_none_abroad(tmp_path):
    workspace = island(tmp_path)
    region, shore = workspace.params.grid.region, np.array([[31.51, lon] for lon in np.arange(128, 128.25, 0.01)])
    township = Place("가람면", "township", "경남", "가람군", 31.51, 128.12, 12, "townships", "가람면", outline=shore)
    cells = Placer([township], workspace.coast, region).place("가람면").cells
    assert len(cells) > 5 and region.lats[cells // region.columns].min() > 31.3  # the island at 31.2 is 30 km out


def centre(placer, text):
    placement = placer.place(text)
    row, column = np.divmod(placement.cells, placer.region.columns)
    return np.average([placer.region.lats[row], placer.region.lons[column]], axis=1, weights=placement.weights)


@pytest.mark.parametrize("tilde", "~∼～〜⁓˜-–→")
def test_every_tilde_is_a_stretch(tilde):
    assert terms(f"가람 {tilde}누리", ()) == [("and", "가람"), ("to", "누리")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("경남 통영시 연안", "통영시"),
        ("통영(비진~매물), 여수 안도", "비진도 ~매물도 안도"),
        ("거제 산달도(모르는곳)~통영 비진", "산달도 ~비진도"),
        ("통영 모르는곳~비진~낯선곳~매물", "비진도 ~매물도"),
        ("통영 비진, 모르는곳~매물", "비진도 매물도"),
        ("여수 안도남측해역 및 개도 동방 3마일", "안도:-1j 개도:(1+0j)"),
        ("전남 여자만 중·하부", "여자만:middle 여자만:outer"),
        ("남해 서부(노도), 동부", "노도 남해군:(1+0j)"),
        ("거제 동부", "동부면"),
        ("고흥 외해역", "고흥군:offshore"),
        ("통용 곡용포, 여수 보들바다", "곡룡포 보돌바다"),
        ("여수시금오도", "금오도"),
        ("남해 노도~가천", "노도"),  # not a slip for 사천
        ("새터", ""),
    ],
)
def test_mentions(resolver, text, expected):
    found = resolver.read(text).mentions
    assert " ".join("~" * m.stretch + m.place.name + (f":{m.part}" if m.part else "") for m in found) == expected


def test_namesakes_follow_the_province_and_county(resolver):
    assert [m.place.county for m in resolver.read("여수 새터, 거제 새터").mentions] == ["여수시", "거제시"]
    assert [resolver.read(text).last.province for text in ("고성", "강원 고성")] == ["경남", "강원"]


def test_a_stretch_goes_around_the_cape(placer):
    ends, stretch = (set(placer.place(text).cells) for text in ("가람 누리, 다솜", "가람 누리~다솜"))
    row, column, _ = placer.region.locate(31.35, 128.31)
    assert row * placer.region.columns + column in stretch - ends
    assert (placer.sea[list(stretch)] > 0).all()


def test_a_place_does_not_spread_across_land(placer):
    assert (placer.region.lons[placer.place("가람 누리").cells % placer.region.columns] < 128.3).all()


def test_directions_and_parts(placer):
    assert centre(placer, "라온도 남측")[0] < 31.19 < 31.21 < centre(placer, "라온도 북측")[0]
    assert centre(placer, "미르만 상부")[0] > centre(placer, "미르만 하부")[0] + 0.03


def test_a_county_is_spread_thin(placer):
    county, village = placer.place("가람군"), placer.place("가람군 누리")
    assert (county.detail, village.detail) == ("county", "local")
    assert len(county.cells) > 3 * len(village.cells)
    assert county.weights.max() < 0.25 < village.weights.max()


@pytest.mark.parametrize(
    ("text", "placement"),
    [
        ("경북 울진 모르는곳", "elsewhere"),
        ("충남 모르는곳", "elsewhere"),
        ("을진군", "unplaced"),
        ("모르는곳", "unplaced"),
        ("", "unplaced"),
        ("가람군 " * MAX_CHARACTERS, "unplaced"),
    ],
    ids=range(6),
)
def test_placement(placer, text, placement):
    assert placer.place(text).placement == placement


PIECES = [
    "가람",
    "누리",
    "다솜",
    "라온도",
    "미르만",
    "경남",
    "울진",
    "부산",
    "남측",
    "중",
    "하부",
    "외해",
    "해역",
    *"~,() ·3",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join), st.sampled_from([1, 1, 20]))
def test_no_text_breaks_the_parser(placer, text, repeats):
    placement = placer.place(text * repeats)
    assert (placement.placement == "named") == bool(len(placement.cells))
    assert ((placement.weights > 0) & (placement.weights <= 1)).all()
    assert len(placement.unknown) <= placement.names
