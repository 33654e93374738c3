from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from leaderboard.operations import health


class Command(BaseCommand):
    help = "Succeed if this part of the site has a recent heartbeat."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("part", choices=health.ROLES)

    def handle(self, part: str, **options: Any) -> str:
        report = health.report()
        if report["database"] == "down":
            raise CommandError(f"{part}: unknown, as the database is down or not yet migrated")
        state = report["workers"][part]
        if not state["alive"]:
            raise CommandError(f"{part}: last seen {state['last_seen'] or 'never'}")
        return f"{part}: alive"
