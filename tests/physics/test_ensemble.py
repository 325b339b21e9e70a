import math

import numpy as np
import pytest
from scipy import stats
from support import rigs

from samelaw.errors import InputError
from samelaw.physics.ensemble import ensemble
from samelaw.physics.simulate import simulate
from samelaw.world.base import validated
from samelaw.world.law import Ensemble, Law

TIMES = np.linspace(0, 2, 49)
MANY = Law(ensemble=Ensemble(members=1024))


@pytest.mark.parametrize(
    ("field", "values"),
    [
        ("inertia", []),
        ("inertia", [0]),
        ("restitution", [0.8, 9]),
        ("friction", [-0.1, 0.3]),
        ("friction", [0.3, 0]),
    ],
)
def test_members_are_held_to_the_laws_own_limits(field, values):
    with pytest.raises(InputError, match=f"law: ensemble.{field}"):
        validated(Law, {"ensemble": {field: values}}, "law")


def test_draws_follow_the_stated_distributions():
    draws = ensemble(rigs.straight(), MANY, duration=0).draws
    assert set(draws["inertia"]) == {2 / 5, 2 / 3}
    assert np.mean(draws["inertia"] == 2 / 5) == pytest.approx(0.5, abs=0.05)
    assert stats.kstest(draws["release_shift"], stats.norm(0, 0.003).cdf).pvalue > 0.001
    ranges = {"rolling_resistance": (0, 0.02), "restitution": (0.8, 0.1), "friction": (0, 0.3)}
    for field, (low, width) in ranges.items():
        assert stats.kstest(draws[field], stats.uniform(low, width).cdf).pvalue > 0.001


def test_each_member_follows_the_law_with_its_own_draws():
    drawn = ensemble(rigs.straight(0.1))
    assert len(drawn.members) == 64
    pull = 9.81 / (1 + drawn.draws["inertia"] * 5 / 3)
    acceleration = pull * (0.1 - drawn.draws["rolling_resistance"]) / math.hypot(1, 0.1)
    arcs = [member.arc([1.0])[0] for member in drawn.members]
    assert arcs == pytest.approx(drawn.draws["release_shift"] + acceleration / 2, abs=1e-7)


def test_the_key_then_the_base_then_the_name_choose_the_members():
    def shifts(law=MANY, **names):
        scene = rigs.straight().model_copy(update=names)
        return ensemble(scene, law, duration=0).draws["release_shift"][:64].tolist()

    first = shifts(name="a")
    assert first == shifts(name="b", base="a") == shifts(base="b", ensemble_key="a")
    assert first == shifts(Law(), name="a")
    assert first != shifts(name="b")


def test_the_band_holds_its_members_and_the_stated_law():
    drawn = ensemble(rigs.wavy())
    whole, half = drawn.band(TIMES), drawn.band(TIMES, coverage=0.5)
    xs = np.array([member.at(TIMES).x for member in drawn.members])
    assert np.array_equal([whole.low.x, whole.high.x], [xs.min(0), xs.max(0)])
    assert ((half.low.x <= xs) & (xs <= half.high.x))[:, 20].sum() == 32
    nominal = simulate(rigs.wavy()).at(TIMES).x
    assert ((whole.low.x <= nominal) & (nominal <= whole.high.x)).all()


@pytest.mark.parametrize(
    ("angle", "drop", "spread"),
    [(20, 0.25, (9, 145)), (30, 0.19, (-11, 128)), (45, 0.19, (-23, 70)), (60, 0.19, (-42, 16))],
)
def test_landings_spread_as_in_the_paper(angle, drop, spread):
    """The paper's are the extremes of 64 members, which lie near the 1.5% tails."""

    def landing(motion):
        contact = motion.first("deflector")
        vx, vy = contact.outgoing
        return contact.x + vx * (vy + math.sqrt(vy**2 + 2 * 9.81 * (contact.y - 0.12))) / 9.81

    scene = rigs.single_deflector(angle, drop)
    landings = [landing(member) for member in ensemble(scene, MANY, duration=0.7).members]
    offsets = 1000 * (np.array(landings) - landing(simulate(scene)))
    assert np.quantile(offsets, [0.015, 0.985]) == pytest.approx(spread, abs=15)
