import shutil
import sys
from decimal import Decimal

import fsspec
import pytest
from playwright.sync_api import expect

from pdq_assets.doctor import storage as doctor
from pdq_assets.orchestration.pending import pending_files
from pdq_assets.stages.landing.contracts import read_contract
from pdq_resources.errors import PdqError
from pdq_resources.object_store import ObjectStore
from pdq_resources.storage import Storage
from pdq_resources.warehouses.stores import driver_url
from tests.console.visiting import browsing
from tests.desk import Desk
from tests.stages.landing.sources import fault, landed, payments_text, write_contract

only_s3 = pytest.mark.parametrize("bucket", ["s3"], indirect=True)


def keep_objects_in(desk, url):
    desk.replace("pdq.yaml", "object_store: .pdq/objects", f"object_store: {url}")


def test_a_project_on_a_bucket_moves_without_its_cache(desk, bucket, tmp_path):
    keep_objects_in(desk, f"{bucket.url}/objects")
    write_contract(desk, f"inbox: {bucket.url}/in/")
    bucket.put("in/2024/май #1 [50%]?.csv", payments_text(1))
    bucket.put("in/~$lock.csv", "x")
    bucket.put("in/next.csv.part", "x")
    bucket.put("in-tray/beside.csv", payments_text(7))
    desk.send("b.csv", ["2,2024-02-20,10.25,Bolt,x"])
    assert desk.total() == (2, Decimal("11.75"))

    shutil.copytree(desk.root, tmp_path / "moved", ignore=shutil.ignore_patterns("cache"))
    moved = Desk(tmp_path / "moved", desk.outside)
    assert pending_files(moved.project, ["spend"]) is None
    assert moved.total() == (2, Decimal("11.75"))
    assert not (moved.root / ".pdq/objects").exists()
    kept = b"".join(path.read_bytes() for path in moved.root.rglob("*") if path.is_file())
    assert bucket.secret.encode() not in kept


def test_another_writers_new_and_overwritten_files_are_seen(desk, bucket):
    write_contract(desk, f"inbox: {bucket.url}")
    assert (landed(desk), fault(desk)) == ([], "")
    bucket.put("a.csv", payments_text(1))
    assert landed(desk) == landed(desk) == [("a.csv", "staged")]
    bucket.put("a.csv", payments_text(2))
    assert landed(desk) == [("a.csv", "staged")] * 2


@only_s3
def test_files_uploaded_in_the_console_go_to_a_bucket_inbox(page, desk, bucket):
    write_contract(desk, f"inbox: {bucket.url}/in")
    files = [desk.outside / "a.csv", desk.outside / "b.csv"]
    for number, file in enumerate(files, 1):
        file.write_text(payments_text(number))
    with browsing(page, desk) as address:
        page.goto(f"{address}/deliveries")
        page.get_by_role("button", name="Upload files").click()
        page.locator("[type=file]").set_input_files(files)
        page.locator("dialog [name=source]").select_option("spend")
        page.get_by_role("button", name="Preview").click()
        expect(page.locator("#movements")).to_be_visible()
        assert bucket.filesystem.find(bucket.name) == []
        page.get_by_role("button", name="Add to spend").click()
        expect(page.locator(".toast")).to_contain_text("Added 2 files")
        expect(page.locator("#runs")).to_contain_text("about to start")
    assert bucket.filesystem.cat_file(f"{bucket.name}/in/b.csv").decode() == payments_text(2)
    assert landed(desk) == [("a.csv", "staged"), ("b.csv", "staged")]


def test_added_files_land_in_the_order_given_and_none_is_overwritten(desk, bucket):
    write_contract(desk, f"inbox: {bucket.url}/in")
    for number, name in enumerate(["z.csv", "m.csv", "z.csv", "a.csv"]):
        (desk.outside / name).write_text(payments_text(number + 1))
        desk.pdq("add", desk.outside / name, "--source", "spend")
    assert landed(desk) == [(name, "staged") for name in ["z.csv", "m.csv", "z.csv", "a.csv"]]


def test_a_missing_bucket_is_no_empty_inbox_and_is_never_made(desk, bucket):
    url = bucket.missing_url
    write_contract(desk, f"inbox: {url}/in")
    assert pending_files(desk.project, ["spend"])
    assert landed(desk) == []
    assert "no such bucket" in fault(desk)
    with pytest.raises(PdqError, match="no such bucket"):
        desk.pdq("add", desk.file("a.csv", []), "--source", "spend")
    keep_objects_in(desk, url)
    with pytest.raises(PdqError, match="no such bucket"):
        desk.project.store.put_bytes(b"x", "raw")
    assert not bucket.filesystem.exists("misspelt")


def test_the_store_lists_fetches_and_deletes_past_its_cache(desk, bucket, tmp_path):
    keep_objects_in(desk, f"{bucket.url}/objects")
    store = desk.project.store
    assert store.names() == {}
    name = store.put_bytes(b"sound", "raw")
    assert store.names() == {name: 5}
    bucket.put(f"objects/{name}", "rotten")
    store.download(name, tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == "rotten"
    store.path(name).unlink()
    with pytest.raises(PdqError, match="damaged"):
        store.path(name)
    store.delete(name)
    store.delete(name)
    assert store.names() == {}
    with pytest.raises(PdqError, match="missing"):
        store.path(name)


@only_s3
def test_a_listing_has_every_page_and_no_folder_marker(desk, bucket):
    write_contract(desk, f"inbox: {bucket.url}/in")
    bucket.filesystem.pipe({f"{bucket.name}/in/{number}.csv": b"x" for number in range(12)})
    bucket.filesystem.call_s3("put_object", Bucket=bucket.name, Key="in/folder/")
    assert bucket.filesystem.call_s3("list_objects_v2", Bucket=bucket.name)["IsTruncated"]
    assert len(inbox_of(desk).arrivals()) == 12


def inbox_of(desk):
    return desk.project.inbox("spend", read_contract(desk.project, "spend").contract)


def passing_errors(scheme):
    if scheme == "s3":
        from botocore import exceptions

        return [
            exceptions.EndpointConnectionError(endpoint_url="here"),
            exceptions.ReadTimeoutError(endpoint_url="here"),
            exceptions.ClientError({"Error": {"Code": "SlowDown"}}, "GetObject"),
            fsspec.FSTimeoutError(),
            ConnectionResetError(),
        ]
    if scheme == "gs":
        from aiohttp import ClientPayloadError, ServerDisconnectedError
        from gcsfs.retry import ChecksumError, HttpError
        from google.auth.exceptions import TransportError

        errors = (ClientPayloadError, ServerDisconnectedError, ChecksumError, TransportError)
        return [HttpError({"code": 503}), *(error() for error in errors)]
    from azure.core import exceptions

    names = ("ServiceRequest", "ServiceResponse", "HttpResponse", "IncompleteRead", "Decode")
    return [getattr(exceptions, f"{name}Error")("lost") for name in names]


def fail_downloads(monkeypatch, desk, errors):
    filesystem = inbox_of(desk).storage._opened[0]
    get_file = filesystem.get_file

    def flaky(*arguments):
        if errors:
            raise errors.pop()
        return get_file(*arguments)

    monkeypatch.setattr(filesystem, "get_file", flaky)


def test_five_faults_of_any_kind_pass(desk, bucket, monkeypatch):
    write_contract(desk, f"inbox: {bucket.url}")
    bucket.put("a.csv", payments_text(1))
    errors = passing_errors(bucket.scheme)
    fail_downloads(monkeypatch, desk, errors)
    assert (landed(desk), errors) == ([("a.csv", "staged")], [])


@only_s3
def test_a_sixth_parks_the_file_until_it_is_retried(desk, bucket, monkeypatch):
    write_contract(desk, f"inbox: {bucket.url}")
    bucket.put("a.csv", payments_text(1))
    error = OSError(f"{bucket.secret} was refused at http://here/a?sig=signature")
    fail_downloads(monkeypatch, desk, [error] * 6)
    assert landed(desk) == landed(desk) == [("a.csv", "parked")]
    reason = desk.rows("files")[0]["reason"]
    assert "*** was refused at http://here/a)" in reason and "pdq retry" in reason
    desk.pdq("retry")
    assert landed(desk)[-1] == ("a.csv", "staged")


@only_s3
def test_an_outage_does_not_park_every_file(desk, bucket, monkeypatch):
    write_contract(desk, f"inbox: {bucket.url}")
    for number in range(1, 6):
        bucket.put(f"{number}.csv", payments_text(number))
    fail_downloads(monkeypatch, desk, [TimeoutError()] * 18)
    assert [state for _, state in landed(desk)] == ["parked"] * 3
    assert "2 more were not tried" in fault(desk)
    assert [state for _, state in landed(desk)][3:] == ["staged"] * 2
    assert fault(desk) == ""


@only_s3
def test_an_unset_variable_is_named(desk, bucket, monkeypatch):
    write_contract(desk, f"inbox: {bucket.url}")
    monkeypatch.delenv("TEST_SECRET")
    landed(desk)
    assert "TEST_SECRET is not set" in fault(desk)


@pytest.mark.parametrize(
    ("scheme", "driver", "extra"),
    [("s3", "s3fs", "s3"), ("gs", "gcsfs", "gcs"), ("abfss", "adlfs", "azure")],
)
def test_a_missing_driver_names_its_extra(scheme, driver, extra, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, driver, None)
    monkeypatch.delitem(sys.modules["fsspec.registry"]._registry, scheme, raising=False)
    with pytest.raises(PdqError, match=f"`{extra}` extra"):
        _ = ObjectStore(f"{scheme}://bucket/objects", tmp_path).storage.root


@pytest.mark.parametrize(
    "setting",
    [
        "storage_options: {'s3://b': {secret: hunter2}}",
        "storage_options: {'s3://b': {client_kwargs: {aws_secret_access_key: hunter2}}}",
        "object_store: s3://key:hunter2@b/objects",
        "object_store: abfss://c@a.dfs.core.windows.net/objects?sig=hunter2",
        "object_store: s4://hunter2",
    ],
)
def test_a_written_secret_is_refused_and_not_repeated(desk, setting):
    (desk.root / "pdq.yaml").write_text(setting)
    with pytest.raises(PdqError, match=r"pdq\.yaml, line 1") as refusal:
        _ = desk.project
    assert "hunter2" not in str(refusal.value)


def test_options_go_to_the_deepest_place_that_holds_the_url(desk):
    desk.append("pdq.yaml", "storage_options: {'s3://b': {anon: true}, 's3://b/in': {key: '${K}'}}")
    options_for = desk.project.settings.options_for
    assert options_for("s3://b/in/spend") == {"key": "${K}"}
    assert options_for("s3://b/inner") == {"anon": True}
    assert options_for("s3://bb") == {}


@pytest.mark.parametrize(
    ("host", "account"),
    [
        ("acme.dfs.core.windows.net", "acme"),
        ("acme.dfs.core.usgovcloudapi.net", "acme"),
        ("acme.blob.core.chinacloudapi.cn", "acme"),
        ("acme.z12.dfs.storage.azure.net", "acme"),
        ("onelake.dfs.fabric.microsoft.com", "onelake"),
    ],
)
def test_the_driver_finds_the_account_in_every_azure_cloud(host, account):
    """Its client is made, and sends nothing."""
    pytest.importorskip("adlfs")
    for url in (f"abfss://box@{host}/a.Lakehouse/Files", f"https://{host}/box/a.Lakehouse/Files"):
        filesystem, root = Storage(driver_url(url), {"anon": True})._opened
        assert (filesystem.account_name, root) == (account, "box/a.Lakehouse/Files")
        assert filesystem.service_client.url == f"https://{host.replace('.dfs.', '.blob.')}/"


def test_the_doctor_tries_a_bucket_and_leaves_nothing_in_it(desk, bucket):
    desk.replace("pdq.yaml", ".pdq/objects", f"{bucket.url}/store")
    desk.replace("pdq.yaml", "type: duckdb", f"type: duckdb\n  publish_store: {bucket.url}/out")
    for part in (doctor.object_store, doctor.publish_store):
        assert next(part(desk.project)).attempt() == "A file was written, read and deleted."
    bucket.filesystem.invalidate_cache()
    assert bucket.filesystem.find(bucket.name) == []
    desk.replace("pdq.yaml", f"{bucket.url}/store", f"{bucket.missing_url}/store")
    with pytest.raises(PdqError):
        next(doctor.object_store(desk.project)).attempt()
