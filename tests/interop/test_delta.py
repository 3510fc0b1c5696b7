"""delta-rs reads the tables that the service writes, and the service reads delta-rs's logs.

The files lie in Azurite. The simulator plays only Entra and Fabric.
"""

import time
from contextlib import closing
from datetime import datetime, timezone

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from azurite import running_azurite
from harness import failure_of, outcomes_of, tables_of, target_of, wait_until
from simulator.entra import STORAGE
from simulator.faults import ALWAYS, Response
from simulator.server import Server

TEST_TABLES = ("test1", "Test2")
COLUMNS = pa.schema(
    [pa.field("id", pa.int32(), False), pa.field("timestamp", pa.timestamp("us", "UTC"), False)]
)
HOUR_SECONDS = 3600


def now():
    return datetime.now(timezone.utc)


class Folder:
    """A table's place in Azurite, and what delta-rs can do there."""

    def __init__(self, azurite, lakehouse, path):
        self._azurite = azurite
        self._place = lakehouse.workspace.id, f"{lakehouse.id}/Tables/{path}"
        self._uri = "abfs://" + "/".join(self._place)

    def files(self):
        return self._azurite.files(*self._place)

    def open(self):
        return DeltaTable(self._uri, storage_options=self._azurite.storage_options)

    def append(self):
        row = pa.table({"id": [0], "timestamp": [now()]}, COLUMNS)
        options = self._azurite.storage_options
        write_deltalake(self._uri, row, mode="append", storage_options=options)

    def optimize(self):
        assert self.open().optimize.z_order(["id"])["numFilesRemoved"] > 0

    def vacuum(self):
        assert self.open().vacuum(0, dry_run=False, enforce_retention_duration=False)

    def checkpoint(self):
        self.open().create_checkpoint()

    def maintain(self):
        self.optimize()
        self.vacuum()
        self.checkpoint()

    def delete_rows(self):
        self.open().delete("id = 0")


@pytest.fixture(scope="session")
def azurite(tmp_path_factory):
    directory = tmp_path_factory.mktemp("azurite")
    with running_azurite(directory) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", server.certificate)
        patch.setenv("NO_PROXY", "127.0.0.1")
        yield server


@pytest.fixture
def service(start_service, sim, workspace, azurite):
    azurite.add_container(workspace.id)
    grant = Response(200, {"access_token": azurite.token, "expires_in": HOUR_SECONDS})
    sim.inject("token", grant, ALWAYS, lambda call: call.form["scope"].startswith(STORAGE))
    with closing(Server(azurite.list_paths)) as dfs:
        yield start_service(
            LAKESYNC_ONELAKE_BLOB_URL=azurite.url,
            LAKESYNC_ONELAKE_DFS_URL=dfs.url,
            LAKESYNC_CA_FILE=azurite.certificate,
        )


@pytest.fixture(params=["", "dbo/"], ids=["plain", "schemas"])
def prefix(request):
    return request.param


@pytest.fixture
def lakehouse(workspace, prefix):
    return workspace.add_lakehouse("gold", [], schemas=bool(prefix))


@pytest.fixture
def folder(azurite, lakehouse, prefix):
    return lambda name: Folder(azurite, lakehouse, prefix + name)


def write_test_tables(service, lakehouse):
    return service.sync(lakehouse, create_test_tables=True, refresh_metadata=False)


def assert_written_by(job, table):
    assert job["status"] == "succeeded", job
    rows = table.to_pyarrow_table()
    assert rows.schema == COLUMNS
    assert rows["id"].to_pylist() == list(range(1, 1001))
    [timestamp] = set(rows["timestamp"].to_pylist())
    began, ended = (datetime.fromisoformat(job[name]) for name in ("created_at", "finished_at"))
    assert began <= timestamp <= ended


def test_each_run_leaves_exactly_its_own_rows(service, lakehouse, folder):
    for version in range(3):
        job = write_test_tables(service, lakehouse)
        for name in TEST_TABLES:
            assert_written_by(job, folder(name).open())
            assert folder(name).open().version() == version


def test_a_run_after_maintenance_replaces_the_compacted_file(service, lakehouse, folder):
    write_test_tables(service, lakehouse)
    for _ in range(2):
        folder("test1").maintain()
        job = write_test_tables(service, lakehouse)
        assert_written_by(job, folder("test1").open())


def test_jobs_at_once_leave_one_set_of_rows(service, lakehouse, folder):
    members = {"create_test_tables": True, "refresh_metadata": False}
    ids = [service.submit(lakehouse, **members) for _ in range(4)]
    assert [service.finished(each)["status"] for each in ids] == ["succeeded"] * 4
    for name in TEST_TABLES:
        assert folder(name).open().to_pyarrow_table()["id"].to_pylist() == list(range(1, 1001))


@pytest.mark.parametrize("was_ours", [False, True], ids=["created", "appended"])
@pytest.mark.parametrize("is_maintained", [False, True], ids=["as-is", "maintained"])
def test_rows_from_another_writer_are_left_alone(
    service, lakehouse, folder, was_ours, is_maintained
):
    if was_ours:
        assert write_test_tables(service, lakehouse)["status"] == "succeeded"
    folder("test1").append()
    if is_maintained:
        folder("test1").maintain()
    before = folder("test1").files()

    assert failure_of(write_test_tables(service, lakehouse))["code"] == "test_table_conflict"
    assert folder("test1").files() == before


@pytest.fixture
def orders(lakehouse, folder):
    """Written, and then synced, beyond the margins for clocks. Fabric will say NotRun."""
    orders = folder("orders")
    orders.append()
    orders.append()
    synced_at = time.time() + 2.5
    lakehouse.add_table("orders", synced=True).synced_at = synced_at
    wait_until(lambda: time.time() > synced_at + 2.5, "later commits to be after the sync")
    return orders


@pytest.mark.parametrize("steps", ["", "optimize", "optimize vacuum", "checkpoint", "maintain"])
def test_maintenance_is_not_staleness(service, lakehouse, orders, steps):
    for step in steps.split():
        getattr(orders, step)()

    job = service.sync(lakehouse, verify="onelake")

    assert (job["status"], target_of(job)["warnings"]) == ("succeeded", [])
    [table] = tables_of(job).values()
    assert (table["outcome"], table["evidence"]) == ("unchanged", "consistent")
    assert table["delta_version"] == orders.open().version()


@pytest.mark.parametrize("steps", ["append", "append maintain", "delete_rows"])
def test_a_change_of_rows_is_staleness(service, lakehouse, orders, steps):
    for step in steps.split():
        getattr(orders, step)()

    job = service.sync(lakehouse, verify="onelake")

    assert failure_of(job)["code"] == "tables_failed"
    assert list(outcomes_of(job).values()) == ["stale"]
