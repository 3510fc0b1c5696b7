"""Back-ups as docs/deploy.md takes them: while the service runs."""

import sqlite3
import subprocess
from contextlib import closing

from harness.databases import PostgresDatabase, SqliteFile
from harness.postgres import program


def test_a_dump_of_postgresql_restores_the_jobs(postgres, start_service, lakehouse):
    original, copy = PostgresDatabase(postgres), PostgresDatabase(postgres)
    job = start_service(database=original).sync(lakehouse)

    dump = subprocess.check_output([program("pg_dump"), "-Fc", original.location], env={})
    restore = [program("pg_restore"), "--no-owner", "--dbname", copy.location]
    subprocess.run(restore, input=dump, env={}, check=True)

    assert start_service(database=copy).job(job["id"])["targets"] == job["targets"]


def test_a_back_up_of_sqlite_restores_the_jobs(start_service, lakehouse, tmp_path_factory):
    original, copy = (SqliteFile(tmp_path_factory.mktemp(name)) for name in ("original", "copy"))
    job = start_service(database=original).sync(lakehouse)

    with (
        closing(sqlite3.connect(original.location)) as source,
        closing(sqlite3.connect(copy.location)) as destination,
    ):
        source.backup(destination)

    assert start_service(database=copy).job(job["id"])["targets"] == job["targets"]
