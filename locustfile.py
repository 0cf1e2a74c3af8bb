"""Play a scenario under plain Locust: locust -f locustfile.py --scenario FILE"""

from robots.locust import RobotUser

__all__ = ["RobotUser"]
