"""A program: a master and a worker in one process, which Locust resets in turn."""

from robots.locust_adapter.runner import master_runner  # isort: skip (Before anything imports `ssl`.)

import os

import gevent
import locust.runners
from gevent.queue import Queue
from locust.env import Environment

from robots.locust_adapter.user import RobotUser

locust.runners.HEARTBEAT_INTERVAL, locust.runners.FALLBACK_INTERVAL = 0.2, 1
os.environ["SPARRING_TOKEN"] = "ours"
master = master_runner("127.0.0.1", 0, "ours")
# As a program does that uses Locust as a library.
worker = Environment(user_classes=[RobotUser]).create_worker_runner("127.0.0.1", master.port())
heard = Queue()
master.on_message("ping", lambda _, data: heard.put(data))


def ping(word):
    while heard.empty() or heard.get() != word:
        worker.send_message("ping", word)
        gevent.sleep(0.1)
    print(word)


ping("joined")
worker.reset_connection()
ping("worker")
before = master.environment.runner.server
master.environment.runner.connection_broken = True
while not before.socket.closed:
    gevent.sleep(0.05)
ping("master")
worker.quit()
master.quit()
