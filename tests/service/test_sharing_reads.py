"""Jobs share what they read from OneLake, but never a read from before they were accepted."""

import pytest

from harness import outcomes_of, tables_of, wait_until
from harness.onelake import lists_log, verdict_on
from harness.queueing import enqueue, occupy


@pytest.mark.store
def test_callers_that_arrive_during_a_refresh_share_one_reading(service, sim, lakehouse, idle):
    idle.write(changes_data=False)
    idle.skip()
    occupy(service, lakehouse)
    ids = []
    for _ in range(6):
        newest = lakehouse.tables["orders"].write()
        ids.append(enqueue(service, lakehouse, verify="onelake"))
    lakehouse.release()

    jobs = [service.finished(each) for each in ids]

    assert {job["status"] for job in jobs} == {"succeeded"}
    assert {tables_of(job)["orders"]["delta_version"] for job in jobs} == {newest}
    assert len(sim.calls("list")) == 1 + len(lakehouse.tables)


def test_a_read_from_before_a_job_arrived_does_not_serve_it(service, sim, lakehouse, idle):
    def lists_orders(call):
        return lists_log(call) and "orders" in call.query["directory"]

    slow_table = sim.hang("list", when=lists_orders)
    first = service.submit(lakehouse, verify="onelake")
    wait_until(lambda: slow_table.calls, "the first job to read heads")
    service.sync(lakehouse, verify="onelake", tables=["idle"])
    idle.write()
    idle.skip()
    second = service.submit(lakehouse, verify="onelake")
    slow_table.clear()

    assert verdict_on(service.finished(second), "idle") == ("stale", "reported", 1)
    assert outcomes_of(service.finished(first))["orders"] in ("refreshed", "unchanged")
