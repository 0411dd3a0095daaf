import math

import pytest

from appliance.simulator.scoring import score

TRACKS = "time_s,skater,x_m,y_m,speed_mps,left,top,width,height"
TRUE_LAPS = ["1,20,10,1", "2,21,10,1", "2,31,10,0", "1,44,24,1"]


def path(skater, left, frames=range(100), place="0,0,10", tail=""):
    return [f"{frame / 25},{skater},{place},{left},0,20,20{tail}" for frame in frames]


@pytest.fixture
def scored(tmp_path):
    def run(tracks, laps=()):
        hidden = path(1, 0, range(100, 110), tail=",0.2,1") + path(2, 50, range(100, 110), tail=",1,0")
        for name, rows in {
            "truth_tracks": [
                f"{TRACKS},visible,on_track",
                *path(1, 0, tail=",1,1"),
                *path(2, 50, tail=",1,1"),
                *hidden,
            ],
            "truth_laps": ["skater,crossed_s,lap_time_s,required", *TRUE_LAPS],
            "tracks": [TRACKS, *tracks],
            "laps": ["skater,crossed_s,lap_time_s,quality", *laps],
        }.items():
            (tmp_path / f"{name}.csv").write_text("\n".join(rows))
        return score(tmp_path, tmp_path)

    return run


def test_errors_are_measured_whatever_the_ids(scored):
    result = scored(
        path(8, 0, place="0.3,0.4,10.2") + path(7, 58, place=",,"),
        ["8,10,,start", "8,20.1,10.01,measured", "7,21,9.97,measured", "7,31,10.09,measured"],
    )
    assert (result.laps_required, result.laps_found, result.laps_false, result.extra_skaters) == (3, 2, 0, 0)
    assert (result.lap_mean_ms, result.lap_worst_ms) == pytest.approx((20, 30))
    assert (result.identity, result.overlap_50, result.known) == (1, 0.5, 0.5)
    assert (result.position_m, result.speed_mps) == pytest.approx((0.5, 0.2))


@pytest.mark.parametrize(
    ("laps", "found", "false"),
    [
        (["1,20,10.11,measured"], 0, 1),
        (["1,20.2,10,measured"], 0, 1),
        (["2,20,10,measured"], 0, 1),
        (["1,20,10,measured"] * 2, 1, 1),
        (["1,20,10,estimated"], 0, 0),
        (["1,44.25,24.18,measured"], 1, 0),
    ],
)
def test_a_measured_lap_is_found_once_or_false(scored, laps, found, false):
    result = scored(path(1, 0) + path(2, 50), laps)
    assert (result.laps_found, result.laps_false) == (found, false)


def test_a_second_id_costs_identity_and_is_an_extra_skater(scored):
    result = scored(path(1, 0, range(70)) + path(3, 0, range(70, 100)) + path(2, 50), ["3,20,10,measured"])
    assert (result.identity, result.extra_skaters, result.laps_false) == (0.85, 1, 1)


def test_only_short_gaps_between_rows_are_bridged(scored):
    assert scored(path(1, 0, range(0, 101, 2)) + path(2, 50, range(0, 100, 4))).identity == 0.625


def test_an_empty_result_scores_nothing(scored):
    result = scored([])
    assert (result.identity, result.laps_found) == (0, 0)
    assert math.isnan(result.position_m)
