"""`weipulse up` with a real PostgreSQL as Airflow's database."""

import os
import shutil
import subprocess
import tempfile
from datetime import date
from pathlib import Path

import pytest

from tests.airflow_fixtures import free_port, served_airflow
from tests.dags import scenario
from tests.support import require
from weipulse.demo.logs import write_logs
from weipulse.orchestration.airflow_home import DATABASE_VARIABLE

pytestmark = [pytest.mark.airflow, pytest.mark.drill]

DAY = date(2024, 3, 20)


@pytest.fixture
def postgres():
    """The address of a new database, on loopback."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    require(programs, "needs Debian's postgresql package")
    # PostgreSQL will not run as root, and its own user cannot enter pytest's folders.
    user = "postgres" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        call("initdb", "--username=airflow", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {folder}"
        call("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            yield f"airflow@127.0.0.1:{port}/postgres"
        finally:
            call("pg_ctl", "stop", "--mode=fast")


def test_each_dag_runs(postgres, home, workspace):
    import psycopg2

    (home / "weipulse.toml").write_text('[sites.shop]\nlogs = ["logs"]')
    posts = scenario.write_posts(home / "inbox" / "posts.csv", DAY, days=1)
    write_logs(home / "logs", DAY, days=1, lines_per_day=2000)
    scenario.write_corpus(home / "labelled.csv")

    with served_airflow(
        home, **{DATABASE_VARIABLE: f"postgresql+psycopg2://{postgres}"}
    ) as airflow:
        airflow.trigger("topics_train", corpus="labelled.csv").expect_success()
        runs = [airflow.trigger(dag_id, day=str(DAY)) for dag_id in ("weibo_daily", "weblog_daily")]
        for run in runs:
            run.expect_success()
        assert runs[1].xcom("rules", 0)["rules"] > 0

    expected = scenario.most_active(posts, DAY, DAY, top=10)
    assert scenario.published_ranking(workspace.store, DAY) == expected
    assert not (home / "airflow" / "airflow.db").exists()
    with psycopg2.connect(f"postgresql://{postgres}") as database, database.cursor() as cursor:
        cursor.execute("SELECT count(DISTINCT dag_id) FROM dag_run WHERE state = 'success'")
        assert cursor.fetchone() == (3,)
