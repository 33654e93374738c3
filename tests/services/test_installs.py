"""What a new user does: `make demo` in a fresh clone, or pip with a wheel or a git URL."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib import metadata

import numpy as np
import pytest

from tests.factories import synthetic_file, synthetic_values
from tests.live import ROOT, Site, clean_environment, is_running, sign_in
from tests.services.demo import printed, upload_the_sample
from tests.services.servers import program

QUICK_PIP = {"PIP_COMPILE": "0"}


def run(*command, cwd=None):
    environment = clean_environment() | QUICK_PIP
    environment.pop("PYTHONPATH", None)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def link_pinned_libraries(site_packages):
    """Those of requirements.txt that are installed here, and so are compiled already.

    The Makefile's pip finds them there. It would replace any other version, through the link.
    """
    pins = re.findall(r"^([\w.-]+)==([^\s;]+)", (ROOT / "requirements.txt").read_text(), re.M)
    for name, version in pins:
        for library in metadata.distributions(name=name):
            tops = {file.parts[0] for file in library.files} - {"..", "__pycache__"}
            for top in tops if library.version == version else ():
                if not (site_packages / top).exists():
                    (site_packages / top).symlink_to(library.locate_file(top))


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree as a new repository, with what `make demo` installs."""
    git, folder = program("git"), tmp_path_factory.mktemp("clone")
    listed = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = ["-c", "user.name=tests", "-c", "user.email=tests@example.org"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Copy"]):
        run(git, *author, *arguments, cwd=folder)
    run(sys.executable, "-m", "venv", folder / ".venv")
    link_pinned_libraries(*folder.glob(".venv/lib/*/site-packages"))
    run(program("make"), ".venv/.runs", f"PYTHON={sys.executable}", cwd=folder)
    return folder


def test_make_demo_serves_stops_whole_and_keeps_its_data(clone, tmp_path):
    site = Site(tmp_path, DATABASE_URL="postgres://127.0.0.1:1/not-for-the-demo")
    del site.environment["MTBOARD_DATA_DIR"]
    make = ["make", "--directory", clone, "demo", f"PORT={site.port}"]
    try:
        site.start(make, process_group=0)
        del site.environment["DATABASE_URL"]
        site.data_dir = clone / ".demo"
        assert f"running at {site.url}/" in site.output
        submission, first = upload_the_sample(site), site.output
        pids = site.pids()

        os.killpg(site.process.pid, signal.SIGINT)  # As a terminal sends Ctrl-C.
        site.process.wait(60)

        assert len(pids) >= 8
        assert not [pid for pid in pids if is_running(pid)]
        assert "Traceback" not in site.log
        assert site.start(make).output == first
        with site.client() as client:
            assert sign_in(client, *printed(site, "Organiser").split()).status_code == 302
            assert client.get(submission).status_code == 200
        assert run("git", "status", "--porcelain", cwd=clone) == ""
    finally:
        site.stop()


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_an_install_outside_the_checkout_serves_and_scores(clone, tmp_path, source):
    if source == "wheel":
        run("git", "clone", clone, tmp_path / "source")
        run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, tmp_path / "source")
        shutil.rmtree(tmp_path / "source")
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{clone.as_uri()}"
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python"]
    run(*pip, "install", "--no-deps", package)
    # The clone lends its libraries, which saves minutes. Its editable mtboard does not come along.
    [own], [libraries] = (each.glob("lib/*/site-packages") for each in (venv, clone / ".venv"))
    (own / "libraries.pth").write_text(str(libraries))
    run(*pip, "check")
    site = Site(tmp_path / "site", "--demo", "--only=web", "--only=scoring")
    site.launcher = [venv / "bin" / "mtboard"]
    for name, noise in {"gold.txt": 0, "mine.txt": 0.5}.items():
        (site.folder / name).write_bytes(synthetic_file(noise=noise).data)

    score = ["score", "--kind=sentence", "--gold=gold.txt", "--json", "mine.txt"]
    [entry] = json.loads(run(*site.launcher, *score, cwd=site.folder))["entries"]
    with site, site.client() as client:
        upload_the_sample(site)
        assert sign_in(client, *printed(site, "Organiser").split()).status_code == 302
        assert client.get("/admin/").status_code == 200

    expected = np.corrcoef(synthetic_values("sentence"), synthetic_values("sentence", 0.5))[0, 1]
    assert entry["scores"]["pearson"] == pytest.approx(expected)
    tracked = run("git", "ls-files", "leaderboard", "scoring", cwd=clone).splitlines()
    templates = run("git", "ls-files", "templates", cwd=clone).splitlines()
    assert templates
    tracked += [f"leaderboard/{name}" for name in templates]
    assert not [name for name in tracked if not (own / name).exists()]
