"""A small home for the DAGs to work on, and what they should find in it."""

import csv
import random
import socketserver
import threading
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from email import message_from_bytes, policy

import psutil

from weipulse.activity.tables import EVERYONE, RANKINGS
from weipulse.demo.posts import TOPICS, generate_posts

SURGING_TOPIC = TOPICS[0]
POLICY = """
from datetime import timedelta

def task_policy(task):
    task.retry_delay = task.max_retry_delay = timedelta(seconds=2)
"""


def write_rows(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_corpus(path, count=400, label_prefix=""):
    texts, topics = generate_posts(count, seed=1)
    labels = [label_prefix + topic for topic in topics]
    return write_rows(path, ["label", "text"], zip(labels, texts, strict=True))


def write_posts(path, last_day, days, posts_a_day=150):
    """Give the rows, as (uid, time, text) in the default zone."""
    chance = random.Random(7)
    texts, _ = generate_posts(days * posts_a_day, seed=2)
    rows = []
    for number, text in enumerate(texts):
        day = last_day - timedelta(days=number % days)
        hour, minute = divmod(number // days * 1440 // posts_a_day, 60)
        uid = 7_000_000_000 + int(chance.expovariate(0.15))
        rows.append((uid, f"{day} {hour:02}:{minute:02}:00", text))
    write_rows(path, ["uid", "time", "text"], rows)
    return rows


def on_one_topic():
    texts, labels = generate_posts(1500, seed=3)
    return sorted(
        {text for text, label in zip(texts, labels, strict=True) if label == SURGING_TOPIC}
    )


def most_active(rows, first_day, last_day, top):
    totals = Counter(uid for uid, time, _ in rows if str(first_day) <= time[:10] <= str(last_day))
    return sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))[:top]


def published_ranking(store, day, group=EVERYONE, days=1):
    rows = store.snapshot().read(RANKINGS, group=group, days=days, day=day).filter(board="active")
    return rows.sort("rank").select("uid", "total").rows()


def visits(day, page, count):
    """Log lines of as many visitors, who each see this one page."""
    agent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:120.0) Gecko/20100101 Firefox/120.0"
    when = f"[{day:%d/%b/%Y}:23:00:00 +0800]"
    return [
        f'198.51.100.{number} - - {when} "GET {page} HTTP/1.1" 200 512 "-" "{agent}"\n'
        for number in range(count)
    ]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def sockets_of(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess:
        return []


def write_policy(home, source=POLICY):
    """Airflow's own way to change every task, here so that tests do not wait for long delays."""
    folder = home / "airflow" / "config"
    folder.mkdir(parents=True)
    (folder / "airflow_local_settings.py").write_text(source)


class _MailSession(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for command in self.rfile:
            if command.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(message_from_bytes(mail, policy=policy.default))
            self.wfile.write(b"250 done\r\n")


@contextmanager
def mail_server():
    """Gives an Airflow connection to it, and the list of what it has received."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _MailSession) as server:
        server.received = []
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        options = "disable_tls=true&disable_ssl=true&from_email=weipulse%40example.com"
        try:
            yield f"smtp://127.0.0.1:{server.server_address[1]}?{options}", server.received
        finally:
            server.shutdown()
