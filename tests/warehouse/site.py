"""A project with a warehouse, built without Dagster or dbt."""

import json
import os
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal

from pdq_assets.authoring.editing import files
from pdq_assets.history.sensitive import guarded_contracts
from pdq_assets.orchestration.pipeline import take_in_files
from pdq_assets.project import yaml_file
from pdq_assets.warehouse.marts.figures import load_figures
from pdq_assets.warehouse.marts.loaded import loaded_definitions
from pdq_assets.warehouse.modelling.adoption import adopt_models, adopted_blueprint
from pdq_assets.warehouse.modelling.deploying import deploy
from pdq_assets.warehouse.modelling.key_checks import check_keys
from pdq_assets.warehouse.modelling.loading import build_layers
from pdq_resources.warehouses.definition import LOADED
from pdq_resources.warehouses.registry import Registry
from pdq_resources.warehouses.tracing import Trace
from tests.console.visiting import client_of
from tests.desk import Desk

TRACE = Trace("test", "test", "run-1")


@dataclass
class Site:
    desk: Desk
    warehouse: dict
    settings: dict = field(default_factory=dict)

    def __post_init__(self):
        if self.platform != "duckdb":
            self.warehouse = self.warehouse | {"schema_prefix": f"t{os.urandom(4).hex()}_"}
        self.configure()

    @property
    def platform(self):
        return self.warehouse["type"]

    @property
    def project(self):
        return self.desk.project

    def configure(self, warehouse=(), **settings):
        self.warehouse, self.settings = self.warehouse | dict(warehouse), self.settings | settings
        self.write("pdq.yaml", {"warehouse": self.warehouse, **self.settings})

    def save_in_console(self):
        """Starts again from DuckDB, and types the settings into the console's form."""
        self.write("pdq.yaml", {"warehouse": {"type": "duckdb"}, **self.settings})
        change = {
            "version": files.read(self.project, "pdq.yaml").version,
            "platform": self.platform,
            "values": {name: str(value) for name, value in self.warehouse.items()},
        }
        with client_of(self.desk) as client:
            saved = client.post("/settings/platform", json=change)
        assert saved.status_code == 200, saved.text

    def write(self, name, content):
        path = self.desk.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml_file.dump(content)
        path.write_text(text, encoding="utf-8")

    def source(self, name, sensitive=(), **structure):
        contract = {"role": "other", "sensitive": list(sensitive), "structure": structure}
        self.write(f"sources/{name}.yaml", contract)

    def model(self, name, **model):
        self.write(f"models/{name}.yaml", model)

    def deliver(self, source, name, content):
        self.write(
            f"inbox/{source}/{name}", content if isinstance(content, str) else json.dumps(content)
        )
        take_in_files(self.project)

    def build(self, backfill=None):
        """Gives the tables that were loaded."""
        project = self.project
        take_in_files(project)
        adopt_models(project)
        with project.warehouse.session(TRACE) as session:
            return build_layers(project, session, adopted_blueprint(project), backfill)

    def load_payments(self):
        project = self.project
        tables = loaded_definitions(
            guarded_contracts(project).values(), project.settings.governance
        )
        with project.warehouse.session(TRACE) as session:
            registry = Registry(session)
            deploy(project, registry, tables, [LOADED])
            load_figures(project, registry, tables)

    def breaches(self):
        project = self.project
        with project.warehouse.session(TRACE) as session:
            found = {t.id: check_keys(session, t) for t in adopted_blueprint(project).tables}
        assert all(len(finding.sample) == finding.rows for finding in found.values())
        return {table: finding.rows for table, finding in found.items() if finding.rows}

    def query(self, statement):
        with self.project.warehouse.session(TRACE) as session:
            session.run(statement, "test", "test")
            return (
                [tuple(row) for row in session.cursor.fetchall()]
                if session.cursor.description
                else []
            )

    def name(self, table):
        return self.project.warehouse.sql.qualified(table)

    def columns(self, table):
        with self.project.warehouse.session(TRACE) as session:
            return session.column_names(table)

    def rows(self, table, *columns):
        """Sorted, with dates and numbers as text in one spelling."""
        sql = self.project.warehouse.sql
        found = self.query(f"SELECT {sql.listed(columns)} FROM {sql.qualified(table)}")
        return sorted((tuple(map(plain, row)) for row in found), key=str)


def plain(value):
    if value == datetime.fromisoformat("1970-01-01"):  # how fakesnow's server sends a null time
        return None
    if isinstance(value, datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else f"{value:f}".rstrip("0")
    return value


def unordered(*rows):
    return sorted(rows, key=str)
