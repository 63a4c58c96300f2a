import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskassets.errors import UserError
from riskassets.risks.merging import read_merges
from riskassets.risks.taxonomy import read_taxonomy
from riskassets.steps.calibration_plan import Plan
from riskassets.store.calibrations import Calibrations, State

FLAT, FAMILY, FULL = (
    (("sea_ice", *above, "Ice: at sea."),) for above in [(None, None), (None, "Cold"), ("Nature", "Cold")]
)


@pytest.fixture
def write(tmp_path):
    def written(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


@pytest.fixture
def plan(tmp_path):
    return Plan.load(Calibrations(tmp_path), State())


@pytest.mark.parametrize(
    ("name", "text", "rows"),
    [
        ("t.csv", "type,definition\nSea ice,Ice: at sea.", FLAT),
        ("t.csv", "Our risks\n\nRisk Type;Description\nSEA-ICE;Ice: at sea.\n;\n", FLAT),
        ("t.tsv", "family\ttype\tdefinition\nCold\tsea_ice\tIce: at sea.", FAMILY),
        ("t.tsv", "class\tfamily\ttype\tdefinition\nNature\tCold\tsea_ice\tIce: at sea.", FULL),
        ("t.yaml", "sea_ice: 'Ice: at sea.'", FLAT),
        ("t.yaml", "sea_ice:\N{NO-BREAK SPACE}'Ice: at sea.'", FLAT),
        ("t.csv", "type\nEl Nin\N{COMBINING TILDE}o", (("el_niño", None, None, None),)),
        ("t.yml", "Cold:\n  Sea ice: >\n    Ice: at\n    sea.", FAMILY),
        ("t.yaml", "Nature:\n  Cold:\n    sea_ice:\n      definition: 'Ice: at sea.'", FULL),
        ("t.yaml", "types:\n- {class: Nature, family: Cold, type: sea_ice, definition: 'Ice: at sea.'}", FULL),
        ("t.yaml", "Cold: [Sea ice, no]", (("sea_ice", None, "Cold", None), ("no", None, "Cold", None))),
    ],
)
def test_each_form_of_a_taxonomy(write, name, text, rows):
    assert tuple(read_taxonomy(write(name, text)).rows()) == rows


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "a,b\n1,2", "needs a header with type and definition"),
        ("t.csv", "type,definition\nice,Ice.\nfog,", "line 3: a risk type needs a name and a definition"),
        ("t.csv", "type,meaning\nice,Frozen seas.", "no column named definition"),
        ("t.yaml", "ice: One.\nice: Two.", "line 2: ice is defined twice"),
        ("t.yaml", "a:\n b:\n  c:\n   d: Deep.", "at most three levels"),
        ("t.yaml", "&loop [*loop]", "at most three levels"),
        ("t.yaml", "ice: [", "is not YAML"),
        ("t.yaml", "\n".join(f"t{number}: A risk." for number in range(1001)), "limit of 1000"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named(write, name, text, cause):
    with pytest.raises(UserError, match=cause):
        read_taxonomy(write(name, text))


@given(st.lists(st.sampled_from([*"ab:-[]{},?'\n ", "type: ", "&x ", "*x", "\n  "]), max_size=14).map("".join))
def test_any_yaml_gives_types_or_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.yaml").write_text(text)
    with contextlib.suppress(UserError):
        assert all(read_taxonomy(path)["risk_type"])


def test_a_file_adds_to_the_shipped_types_or_replaces_them(plan, write):
    file = write("t.csv", "family,type\nPrices,Inflation\nCold,Sea ice\nHeat,Storms\nCold,Storms")
    added, replaced = plan.with_types(file), plan.with_types(file, replaces=True)
    assert added.to_ask == replaced.to_ask == ["sea_ice", "heat_storms", "cold_storms"]
    assert (len(added.types), len(replaced.types)) == (83, 4) and added.definitions["sea_ice"] == "sea ice (Cold)"
    assert added.types["competes"].sum() == 80 and replaced.types["competes"].all()
    redefined = write("r.csv", "type,definition\ninflation,Balloons.")
    assert plan.with_types(redefined, replaces=True).to_ask == ["inflation"]
    with pytest.raises(UserError, match="inflation is a shipped risk type with another definition"):
        plan.with_types(redefined)


def test_the_cambridge_taxonomy(plan, shared):
    assert len(plan.with_types(shared / "data/cambridge/cambridge_taxonomy.tsv", replaces=True).types) == 175


def test_only_approved_merges_are_made_and_a_no_undoes_one(plan, write):
    plan = plan.with_types(write("t.yaml", "ice: Ice.\nfloes: Floes.\nfog: Fog.\nbattles: Battles."))
    merged = plan.with_merges(write("m.csv", "type,merge_into,approved\nfloes,ice,Yes\nfog,ice,\nbattles,war,y"))
    assert merged.to_ask == ["ice", "fog"] and merged.definitions["ice"] == "Ice. | or: Floes."
    assert merged.definitions["war"] == plan.definitions["war"]
    assert "floes" in merged.with_merges(write("m.csv", "type,merge_into,approved\nfloes,ice,no")).to_ask


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("a,b,yes\nb,a,yes", "into itself"), ("war,a,yes", "shipped"), ("a,c,yes", "'c' is not"), ("a,b,ok", "not yes")],
)
def test_a_merge_that_cannot_be_is_named(write, lines, cause):
    with pytest.raises(UserError, match=cause):
        read_merges(write("m.csv", f"type,merge_into,approved\n{lines}"), {}, ["a", "b", "war"], ["war"])
