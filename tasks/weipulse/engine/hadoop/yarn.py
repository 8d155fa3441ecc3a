"""Questions and orders to the ResourceManager.

Hadoop's own client is used, since it knows the site's high availability and Kerberos settings.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from weipulse.errors import JobError
from weipulse.store.jvm import log_options

_CLIENT = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"
# By default the client would wait a quarter of an hour for a ResourceManager.
_IMPATIENT = (
    "-Dyarn.resourcemanager.connect.max-wait.ms=6000",
    "-Dyarn.resourcemanager.connect.retry-interval.ms=1000",
    "-Dipc.client.connect.max.retries=1",
    "-Dipc.client.connect.max.retries.on.timeouts=1",
)
_TIME_LIMIT_SECONDS = 120
UNREACHABLE = (
    "Cannot reach YARN's ResourceManager. Start the cluster (`weipulse cluster up` for the local "
    "one), or run `weipulse doctor`."
)


@dataclass(frozen=True)
class Status:
    # UNDEFINED while the application lives; then SUCCEEDED, FAILED or KILLED.
    outcome: str
    queue: str
    diagnostics: str


def client_environment(class_path: str = "") -> dict[str, str]:
    """For `hadoop CLASS`. The collector is left alone, as the site's options may name one."""
    added = {
        "HADOOP_CLIENT_OPTS": (" ", f"-XX:TieredStopAtLevel=1 {log_options('INFO')}"),
        "HADOOP_CLASSPATH": (os.pathsep, class_path),
    }
    return dict(os.environ) | {
        name: separator.join(filter(None, [os.environ.get(name), value]))
        for name, (separator, value) in added.items()
    }


def status(application: str) -> Status:
    report = _ask("-status", application)

    def field(name: str) -> str:
        found = re.search(rf"^\t{name} : (.*?)(?=^\t[\w -]+ : |\Z)", report, re.M | re.S)
        return found[1].strip() if found else ""

    return Status(field("Final-State"), field("Queue"), field("Diagnostics"))


def live_applications(tags: Sequence[str]) -> list[str]:
    states = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING"
    listing = _ask("-list", "-appStates", states, "-appTags", ",".join(tags))
    return re.findall(r"^\s*(application_\d+_\d+)\s", listing, re.M)


def kill(applications: Sequence[str]) -> None:
    """Returns once they have ended. One that has already finished is left as it is."""
    if applications:
        _ask("-kill", *applications)


def _ask(*arguments: str) -> str:
    # A kill must go through even if a second signal ends this process, or its group, meanwhile.
    # So the client has its own session, and is not left to `subprocess.run`, which would end it.
    client = subprocess.Popen(
        ["hadoop", _CLIENT, "application", *_IMPATIENT, *arguments],
        env=client_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
        start_new_session=True,
    )
    try:
        answer, complaints = client.communicate(timeout=_TIME_LIMIT_SECONDS)
    except subprocess.TimeoutExpired:
        client.kill()
        client.communicate()
        raise JobError(UNREACHABLE) from None
    if client.returncode:
        cause = first_cause(complaints.splitlines()) or answer.strip()
        raise JobError(f"YARN did not answer `application {' '.join(arguments)}`: {cause}")
    return answer


def first_cause(lines: Sequence[str]) -> str:
    """The message of the exception that ended a Java program."""
    start = 'Exception in thread "main" '
    return next((line.removeprefix(start).strip() for line in lines if line.startswith(start)), "")
