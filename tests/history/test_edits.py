"""The log says who changed mappings and settings."""

import pytest

from pdq_assets.authoring.editing import files
from pdq_assets.authoring.editing.mapping import save_mappings
from pdq_assets.history.journal import acting_as
from pdq_assets.stages.landing.contracts import adopt_contracts
from pdq_assets.warehouse.modelling.adoption import adopt_models
from tests.authoring.editing.register import Register
from tests.authoring.editing.test_mappings import supplier_edit
from tests.console.visiting import client_of
from tests.desk import Desk

pytestmark = pytest.mark.usefixtures("counting_only")


def news(desk, after):
    return [(row["actor"], row["type"], row["detail"]) for row in desk.rows("log")[after:]]


def adopt(desk):
    with acting_as("the server"):
        adopt_contracts(desk.project)
        adopt_models(desk.project)


def test_a_mapping_is_adopted_in_the_name_of_who_saved_it(tmp_path):
    register, desk = Register(tmp_path), Desk(tmp_path, tmp_path)
    adopt(desk)
    before, first = desk.last_event(), register.read("models/supplier.yaml")
    with acting_as("an analyst"):
        save_mappings(desk.project, supplier_edit(register, bank_name="bank.name"))
    adopt(desk)
    for text in (first, register.read("models/supplier.yaml")):  # by hand, there and back
        register.write("models/supplier.yaml", text)
        adopt(desk)
    assert [(actor, kind) for actor, kind, _ in news(desk, before)] == [
        ("an analyst", "settings.saved"),
        ("an analyst", "models.adopted"),
        *[("the server", "models.adopted")] * 2,
    ]


def test_a_drafted_contract_is_adopted_in_the_name_of_who_added_the_file(desk):
    with acting_as("a clerk"):
        desk.pdq("add", desk.file("a.csv", ["1,2025-01-31,5.00,Alder,ink"]), "--source", "spend")
    adopt(desk)
    assert ("a clerk", "contract.adopted", "the contract of spend") in news(desk, 0)


def test_each_edit_of_the_settings_is_recorded_once_and_without_its_text(desk):
    adopt(desk)
    before = desk.last_event()
    version = files.read(desk.project, "pdq.yaml").version
    change = {"version": version, "platform": "duckdb", "values": {"path": "bi.duckdb"}}
    with client_of(desk) as client:
        assert client.post("/settings/platform", json=change).status_code == 200
    adopt(desk)
    desk.append("pdq.yaml", "# the old password was hunter2")
    adopt(desk)
    adopt(desk)
    assert news(desk, before) == [
        (actor, "settings.saved", "pdq.yaml") for actor in ("a admin", "the server")
    ]
    assert not any("hunter2" in stored.payload for stored in desk.project.log.read())
