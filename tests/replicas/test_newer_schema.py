"""A replica whose database a newer release has migrated."""

from harness import request_for, wait_until
from harness.queueing import occupy

STEPPING_ASIDE = "stepping aside for a newer release"


def test_it_steps_aside(start_service, new_database, lakehouse):
    database = new_database()
    service = start_service(database=database)
    job_id = occupy(service, lakehouse)

    database.execute("INSERT INTO schema_migrations SELECT max(version) + 1 FROM schema_migrations")
    lakehouse.release()

    assert service.get("/readyz").status == 503
    assert service.post("/sync", request_for(lakehouse)).status == 503
    assert service.post(f"/jobs/{job_id}/cancel").status == 503
    assert service.get("/healthz").status == 200
    wait_until(lambda: not lakehouse.running, "the refresh to end")
    assert service.job(job_id)["status"] == "running"
    assert service.stop() == 0
    assert database.execute("SELECT status FROM jobs") == "running"
    [entry] = service.logs(message=STEPPING_ASIDE)
    assert "newer" in entry["error"]
