"""Copy the DAGs and the plugin into an Airflow that someone already runs."""

import shutil
from pathlib import Path

from weipulse.errors import InputError
from weipulse.orchestration.airflow_home import bundled


def install(dags_folder: Path, plugins_folder: Path, *, replace: bool = False) -> list[Path]:
    """Give the files' new paths. A file there with other content stops it before any copy."""
    copies = {
        folder / source.name: source
        for kind, folder in (("dags", dags_folder), ("plugins", plugins_folder))
        for source in sorted(bundled(kind).glob("*.py"))
    }
    stale = {
        target: source
        for target, source in copies.items()
        if not target.exists() or target.read_bytes() != source.read_bytes()
    }
    if not replace and (in_the_way := [str(target) for target in stale if target.exists()]):
        raise InputError(
            f"Already there with other content: {', '.join(in_the_way)}. "
            "Add --replace to overwrite, as after upgrading weipulse."
        )
    for target, source in stale.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return list(copies)
