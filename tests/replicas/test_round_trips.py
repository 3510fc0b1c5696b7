"""How often a sync waits for a database that may be some milliseconds away."""

from harness.distance import DistantDatabase, awaited

ROUND_TRIPS_MAX = 30


def is_idle(transaction):
    """It looked for work and found none, as a replica does twice a second."""
    statements = [sql for trip in transaction for sql in trip]
    return "READ ONLY" not in statements[0] and all(
        sql.startswith(("BEGIN", "SELECT", "COMMIT")) for sql in statements
    )


def test_a_sync_takes_few_round_trips(start_service, new_database, lakehouse):
    with DistantDatabase(new_database()) as database:
        service = start_service(database=database)
        counts = []
        for _ in range(8):  # Timers add to a count now and then, and never take from it.
            database.take_transactions()
            assert service.sync(lakehouse)["status"] == "succeeded"
            seen = database.take_transactions()
            counts.append(sum(len(awaited(each)) for each in seen if not is_idle(each)))
        service.stop()

    assert 0 < min(counts) <= ROUND_TRIPS_MAX, counts
