"""What the page calls a domain, and why it says that a place is unknown."""

import numpy as np

from habcast.bulletin.words import Text, named, position, say
from habcast.config.params import Params
from habcast.daily.champions import Fault
from habcast.daily.sites import Remark, Site
from habcast.evidence.doubt import Doubt
from habcast.grid.lattice import distance_km
from habcast.targets import COAST

COMPASS = {"north": "북", "north-east": "북동", "east": "동", "south-east": "남동"}
COMPASS |= {"south": "남", "south-west": "남서", "west": "서", "north-west": "북서"}
REASONS: dict[Doubt | Fault | Remark, Text] = {
    Doubt.UNPLACED: Text("A bloom was reported at an unknown place.", "위치 미상의 적조 보고가 있습니다."),
    Doubt.UNREADABLE: Text("A record that may be a bloom cannot be read.", "적조일 수 있는 자료를 읽지 못했습니다."),
    Doubt.CALLED_OFF: Text("Today's bulletin reports no survey.", "오늘 속보에 예찰 결과가 없습니다."),
    Doubt.STALE: Text("There are no recent bloom records.", "최근 적조 자료가 없습니다."),
    Doubt.SILENCE: Text("No survey has followed up the last bloom.", "마지막 적조 이후 예찰 결과가 없습니다."),
    Doubt.UNSAMPLED: Text("No recent sample was taken nearby.", "최근 인근 채수 자료가 없습니다."),
    Doubt.UNCALIBRATED: Text("This model cannot rule out a bloom.", "이 모델로는 적조를 배제할 수 없습니다."),
    Fault.NO_MODEL: Text(Fault.NO_MODEL, "운영 중인 모델이 없습니다."),
    Fault.OTHER_SETTINGS: Text(Fault.OTHER_SETTINGS, "다른 설정으로 학습한 모델입니다."),
    Fault.DOES_NOT_RUN: Text(Fault.DOES_NOT_RUN, "모델을 실행할 수 없습니다."),
    Remark.NO_POSITION: Text("No position is given.", "위치 정보가 없습니다."),
    Remark.INLAND: Text("The position is inland.", "내륙에 있는 위치입니다."),
    Remark.OUTSIDE: Text("Outside the forecast areas.", "예보 해역 밖에 있습니다."),
    Remark.OUT_OF_SEASON: Text("Out of the model's season.", "모델의 예보 기간이 아닙니다."),
}


def site_note(site: Site) -> Text:
    if site.reason:
        return REASONS[site.reason]
    if site.moved_km:
        return say("Nearest sea cell, {km:.1f} km away.", "{km:.1f} km 떨어진 바다 격자 기준.", km=site.moved_km)
    return Text("", "")


def domain_name(params: Params, domain: str) -> Text:
    """A domain without a name is described from the nearest domain that has one."""
    if domain == COAST:
        return Text("Other waters", "그 밖의 해역")
    if name := params.domains[domain].name:
        return named(params.bulletin, name)

    def centre(key: str) -> tuple[float, float]:
        box = params.box(key)
        return (box.south + box.north) / 2, (box.west + box.east) / 2

    lat, lon = centre(domain)
    distances = {key: float(distance_km(lat, lon, *centre(key))) for key, other in params.domains.items() if other.name}
    if not distances:
        return Text(position(lat, lon), position(lat, lon))
    nearest = min(distances, key=distances.__getitem__)
    north, east = np.subtract((lat, lon), centre(nearest))
    point = round(np.arctan2(east * np.cos(np.radians(lat)), north) / (np.pi / 4)) % 8
    words = {"km": round(distances[nearest]), "way": Text(*list(COMPASS.items())[point])}
    return say("{km} km {way} of {name}", "{name} {way}쪽 {km} km", name=domain_name(params, nearest), **words)
