import dagster as dg
import duckdb

from pdq_assets.orchestration.assets import profiles as profile_asset
from pdq_assets.orchestration.assets.names import Names
from pdq_assets.stages.checks import profiles
from pdq_assets.stages.checks.profiles import profile_files
from tests.stages.landing.sources import drop, landed, payments_text, write_contract

FILE = """\
id,date,amount,payee,description,Card No
1,2024-01-31,9.50,Ann Lee,,4111111111111111
2,2024-01-02,100.00,Ann Lee,rent,4222222222222222
3,2024-01-15,-3.25,Bo,,
"""


def profile(desk, *arguments):
    landed(desk)
    profile_files(desk.project)
    shown = ("nulls", "distinct", "min", "max", "min_length", "max_length")
    rows = desk.rows("profile", *arguments)
    return {row["column"]: tuple(row[name] for name in shown) for row in rows}


def stored(desk):
    return str(duckdb.sql(f"FROM read_parquet('{desk.root}/.pdq/objects/profiles/*/*')").fetchall())


def test_counts_and_ranges_but_no_text(desk):
    write_contract(desk)
    drop(desk, "a.csv", FILE)
    columns = profile(desk)
    assert columns["amount"] == ("0", "3", "-3.25", "100.00", "", "")
    assert columns["paid_on"] == ("0", "3", "2024-01-02", "2024-01-31", "", "")
    assert columns["payee"] == ("0", "2", "", "", "2", "7")
    assert columns["other:Card No"] == ("1", "2", "", "", "16", "16")
    assert "Ann" not in stored(desk) and "4111" not in stored(desk)
    assert profile_files(desk.project) == 0


def test_a_sensitive_field_or_header_has_only_counts(desk):
    write_contract(desk, "profile: values", "sensitive: [card_no, amount, Date]")
    drop(desk, "a.csv", FILE)
    columns = profile(desk)
    assert columns["payee"][2:4] == ("Ann Lee", "Bo")
    for name in ("other:Card No", "amount", "paid_on"):
        assert columns[name][2:] == ("",) * 4
    assert "4111" not in stored(desk)


def test_a_column_marked_later_is_hidden_before_it_is_profiled_again(desk):
    write_contract(desk, "profile: values")
    drop(desk, "a.csv", FILE)
    profile(desk)
    desk.append("sources/spend.yaml", "sensitive: payee")
    assert "Ann" not in desk.pdq("profile").output
    assert profile(desk)["payee"] == ("0", "2", "", "", "", "")


def test_opting_out(desk):
    write_contract(desk, "profile: false")
    drop(desk, "a.csv", FILE)
    assert profile(desk) == {}
    assert "No profile of a.csv" in desk.pdq("profile").output


def test_each_file_has_its_own_whether_large_small_or_parked(desk, monkeypatch):
    monkeypatch.setattr(profiles, "CELLS_AT_ONCE", 50)
    write_contract(desk)
    for name, rows in {"a.csv": 1, "b.csv": 4, "c.csv": 30}.items():
        drop(desk, name, payments_text(rows * 100, rows))
    drop(desk, "d.csv", payments_text(1, 20) + "99,2024-01-01,,Bo,x\n")
    assert profile(desk, "d.csv")["amount"][:2] == ("1", "20")
    ids = [row for row in desk.rows("profile", "--all") if row["column"] == "id"]
    assert [row["distinct"] for row in ids] == ["1", "4", "30", "21"]


def test_hundreds_of_columns_fit_in_the_least_memory(desk, monkeypatch):
    monkeypatch.setenv("PDQ_MEMORY_MB", "250")
    write_contract(desk)
    header, *rows = FILE.splitlines()
    header += "".join(f",Field {{{n}}}" for n in range(300))
    drop(desk, "a.csv", "\n".join([header, *(row + ",x" * 299 + "," for row in rows), ""]))
    columns = profile(desk)
    assert columns["other:Field {298}"] == ("0", "1", "", "", "1", "1")
    assert columns["other:Field {299}"] == ("3", "0", "", "", "", "")


def test_a_failure_fails_no_run_and_materialises_nothing(desk, monkeypatch):
    monkeypatch.setattr(profile_asset, "profile_files", lambda project: 1 / 0)
    result = dg.materialize(
        [profile_asset.profiles_asset(Names(), [])], resources={"pdq_project": desk.project}
    )
    assert result.success and not result.get_asset_materialization_events()
