"""A database that an earlier version made must open. `STORE=NAME` adds this version's."""

import gzip
import os
from pathlib import Path

from harness import city
from harness.case import Case
from harness.postgres import run
from harness.waiting import wait_for

FOLDER = Path(__file__).with_name("databases")
PEOPLE = 40


class StoredDatabase(Case):
    def test_each_opens_and_answers(self) -> None:
        if name := os.environ.get("STORE"):
            self.store(FOLDER / f"{name}.sql.gz")
        dumps = sorted(FOLDER.glob("*.sql.gz"))
        assert dumps
        for dump in dumps:
            with self.subTest(dump.name):
                self.check(dump)

    def store(self, dump: Path) -> None:
        postgres = self.postgres()
        server = self.server(postgres)
        city.build(server.api, PEOPLE)
        server.stop()
        dump.write_bytes(gzip.compress(run("pg_dump", "--no-owner", postgres.url), mtime=0))

    def check(self, dump: Path) -> None:
        postgres = self.postgres()
        script = gzip.decompress(dump.read_bytes())
        run("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", postgres.url, given=script)
        api = self.server(postgres).api
        assert api.ok("GET /v1/datasets/phones")["records"] == PEOPLE * 100
        wait_for("the upgrade to train the model", lambda: api.ok("GET /v1/models/city")["report"])
        owners = [result["candidates"][0]["id"] for result in city.matches(api)]
        assert owners == city.ids("phone", len(owners))
        links = {(link["source_id"], link["target_id"]) for link in city.links(api)}
        assert links == set(zip(city.ids("card", PEOPLE), city.ids("phone", PEOPLE), strict=True))
        assert city.audit_is_intact(api)
        api.run_job("PUT /v1/linkages/city", city.LINKING)
