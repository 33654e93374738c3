"""PostgreSQL, Redis and S3 servers of a test's own, on loopback, which it may stop and start."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import boto3
import psycopg
import pytest
import redis
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.live import ROOT, clean_environment, free_port, wait_for

# The database of the fixture `postgres` that has every table and no row.
MIGRATED = "migrated"


def program(name):
    """Skips the test where the program is absent."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [ROOT / ".tools" / "bin", *os.get_exec_path(), *debian]
    path = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return path or pytest.skip(
        f"{name} is not installed (`make tools` has weed and docker-compose)"
    )


class Server:
    user = None

    def __init__(self, name):
        self.program = program(name)
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"mtboard-{name}-"))
        self.process = None

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def start(self):
        log = self.folder / "log.txt"
        with log.open("a") as file:
            self.process = subprocess.Popen(
                [self.program, *map(str, self.arguments())],
                cwd=self.folder,
                env=clean_environment(),
                user=self.user,
                stdout=file,
                stderr=file,
            )

        def is_up():
            assert self.process.poll() is None, log.read_text()
            return self.answers()

        wait_for(is_up, self.program)
        return self

    def stop(self, how=signal.SIGKILL):
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait(60)
            self.process = None


class Redis(Server):
    """It keeps nothing on disk, so it comes back empty."""

    def __init__(self, *options):
        super().__init__("redis-server")
        self.options = options or ("--save", "")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def arguments(self):
        return [*self.options, "--bind", "127.0.0.1", "--port", self.port]

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()


class Postgres(Server):
    def __init__(self, role="mtboard", password="for-tests"):
        super().__init__("postgres")
        self.role, self.password = role, password
        (self.folder / "password").write_text(password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self.user = "nobody"
            shutil.chown(self.folder, self.user)
        login = [f"--username={role}", "--auth=scram-sha-256", "--pwfile=password"]
        subprocess.run(
            [program("initdb"), "--no-sync", "--encoding=UTF8", "--no-locale", *login, "data"],
            cwd=self.folder,
            user=self.user,
            check=True,
            capture_output=True,
        )

    def arguments(self):
        return ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]

    def stop(self, how=signal.SIGQUIT):
        """By default as a crash would, so that the next start recovers from the log."""
        super().stop(how)

    def connect(self):
        login = {"user": self.role, "password": self.password, "dbname": "postgres"}
        return psycopg.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)

    def answers(self):
        with suppress(psycopg.OperationalError), self.connect():
            return True

    def new_database(self, name=None, template="template1"):
        """Returns its URL."""
        name = name or f"site_{uuid.uuid4().hex}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"postgres://{self.role}:{self.password}@127.0.0.1:{self.port}/{name}"


class S3(Server):
    """SeaweedFS, with one bucket."""

    BUCKET, ACCESS_KEY, SECRET_KEY = "mtboard", "for-tests", "also-for-tests"

    def __init__(self):
        super().__init__("weed")
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.environment = {
            "MTBOARD_S3_BUCKET": self.BUCKET,
            "MTBOARD_S3_ENDPOINT": self.endpoint,
            "MTBOARD_S3_ACCESS_KEY": self.ACCESS_KEY,
            "MTBOARD_S3_SECRET_KEY": self.SECRET_KEY,
        }
        keys = {"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}
        identity = {"name": "site", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        ports = [f"{part}.port" for part in ("master", "volume", "filer")]
        ports += [f"{port}.grpc" for port in (*ports, "s3.port")]
        self.ports = {"s3.port": self.port} | {port: free_port() for port in ports}

    def __exit__(self, *_):
        super().__exit__()
        for port in self.ports.values():  # No option moves these into its folder.
            for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                leftover.unlink()

    def arguments(self):
        return [
            *("server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"),
            *("-volume.max=32", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{name}={port}" for name, port in self.ports.items()),
        ]

    def client(self):
        return boto3.client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=self.ACCESS_KEY,
            aws_secret_access_key=self.SECRET_KEY,
            config=Config(retries={"total_max_attempts": 1}, proxies={}, defaults_mode="standard"),
        )

    def answers(self):
        with suppress(OSError, BotoCoreError, ClientError):
            socket.create_connection(("127.0.0.1", self.port)).close()
            client = self.client()
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=self.BUCKET)
            return client.put_object(Bucket=self.BUCKET, Key="ready", Body=b"ready")
