"""The Airflow that weipulse runs by itself: its folder, its secrets and its configuration."""

import base64
import json
import os
import secrets
import time
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from weipulse.settings import Settings

DAG_IDS = ("topics_train", "weblog_daily", "weibo_daily")
ADMIN = "admin"
DATABASE_VARIABLE = "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"

# Each gives way to a variable of the same name.
_DEFAULTS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    # Each worker is a process, and each job already uses every core.
    "AIRFLOW__CORE__PARALLELISM": "4",
    "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "False",
    "AIRFLOW__API__INSTANCE_NAME": "weipulse",
}


def bundled(folder: str) -> Path:
    """`dags` or `plugins`: inside the package in a wheel, and at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    packed = package / "bundled" / folder
    return packed if packed.is_dir() else package.parents[1] / folder


def dag_variables(settings: Settings) -> dict[str, str]:
    """What any Airflow must be told, since the DAG files read no settings while they are parsed."""
    return {
        "WEIPULSE_HOME": str(settings.home),
        "AIRFLOW__WEIPULSE__ZONE": settings.zone,
        "AIRFLOW__WEIPULSE__RUN_AT": f"{settings.airflow.run_at:%H:%M}",
    }


@dataclass(frozen=True)
class AirflowHome:
    settings: Settings

    @property
    def folder(self) -> Path:
        return self.settings.home / "airflow"

    @property
    def database(self) -> Path:
        return self.folder / "airflow.db"

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def password_file(self) -> Path:
        return self.folder / "passwords.json"

    def prepare(self) -> None:
        self.logs.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)
        fernet_key = base64.urlsafe_b64encode(secrets.token_bytes(32)).decode()
        self._write_once(
            self.folder / "airflow.cfg",
            f"[core]\nfernet_key = {fernet_key}\n\n"
            f"[api]\nsecret_key = {secrets.token_hex(32)}\n\n"
            f"[api_auth]\njwt_secret = {secrets.token_hex(64)}\n",
        )

    def password(self) -> str:
        self._write_once(self.password_file, json.dumps({ADMIN: secrets.token_hex(12)}))
        return json.loads(self.password_file.read_text())[ADMIN]

    def minutes_since_first_start(self) -> int:
        return int(time.time() - self.password_file.stat().st_mtime) // 60

    def environment(self) -> dict[str, str]:
        return {
            **_DEFAULTS,
            DATABASE_VARIABLE: f"sqlite:///{self.database}",
            **os.environ,
            **dag_variables(self.settings),
            "AIRFLOW_HOME": str(self.folder),
            "AIRFLOW_CONFIG": str(self.folder / "airflow.cfg"),
            "AIRFLOW__CORE__DAGS_FOLDER": str(bundled("dags")),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(bundled("plugins")),
        }

    def _write_once(self, path: Path, secret_text: str) -> None:
        with FileLock(self.folder / "secrets.lock"):
            if not path.exists():
                draft = path.with_suffix(".draft")
                draft.touch(mode=0o600)
                draft.write_text(secret_text)
                draft.replace(path)
