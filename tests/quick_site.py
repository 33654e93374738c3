"""A real site without what its tests would only wait for: imports, migrations and plots."""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests.forks import Fork
from tests.live import Site

# Any other variable may be one that a library reads when it is imported.
FORKABLE = (
    *("MTBOARD_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL"),
    *("PYTHONPATH", "TMPDIR", "REAL_PLOTS"),
)


@cache
def migrated_site():
    """A temporary folder with an empty site, made once a process."""
    folder = tempfile.TemporaryDirectory(prefix="mtboard-tests-")
    QuickSite(folder.name, copies_database=False).mtboard("manage", "migrate")
    return folder


class QuickSite(Site):
    """Its commands are forks of `tests.preloaded`, unless it has another program's variables.

    A fork draws plots as words, unless the environment has REAL_PLOTS. An embedded site starts on
    a copy of a migrated database, if `copies_database`.
    """

    def __init__(self, folder, *arguments, copies_database=True, **environment):
        super().__init__(folder, *arguments, **environment)
        self.forks = all(name.startswith(FORKABLE) for name in environment)
        if copies_database and "DATABASE_URL" not in environment:
            self.data_dir.mkdir(mode=0o700)
            for file in Path(migrated_site().name).glob("data/mtboard.sqlite3*"):
                shutil.copy(file, self.data_dir)

    def launch(self, command, **options):
        forks = self.forks and command[0] == sys.executable
        return (Fork if forks else subprocess.Popen)(command, **options)
