"""A throwaway PostgreSQL server on loopback, and PgBouncer before it."""

import itertools
import os
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.network import free_port

ADMIN, OWNER, SERVING = "admin", "pensyve_owner", "pensyve"


class Cluster:
    """It has a superuser, a role that owns each new database, and a role with no rights. Keywords are settings."""

    def __init__(self, folder=None, **settings):
        self.port = free_port()
        self.password = secrets.token_hex(12)
        # Not under pytest's folder, which only its owner may enter.
        self.folder = folder or Path(tempfile.mkdtemp(prefix="pensyve-postgres-"))
        self._data = self.folder / "data"
        self._settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": "", **settings}
        self._numbers = itertools.count(1)
        self._as = {"cwd": self.folder}
        if os.geteuid() == 0:
            import pwd  # Windows has none, and every test run imports this module.

            nobody = pwd.getpwnam("nobody")
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)

    def __enter__(self):
        try:
            self._create()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if (self._data / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "-D", self._data, "-l", self.folder / "log")

    def stop(self):
        """As in a crash: without a checkpoint, and without waiting for anyone."""
        self._run("pg_ctl", "stop", "--wait", "-D", self._data, "-m", "immediate")

    def url(self, database, role=SERVING, port=None):
        return f"postgresql://{role}:{self.password}@127.0.0.1:{port or self.port}/{database}"

    def sql(self, database, statement, params=None, role=ADMIN):
        """The rows of one statement, which by default no policy hides."""
        with psycopg.connect(self.url(database, role), autocommit=True) as connection:
            cursor = connection.execute(statement, params)
            return cursor.fetchall() if cursor.description else []

    def database(self, template="with_vector", options=""):
        """The name of a new database. By default it has pgvector and nothing else."""
        name = f"db{next(self._numbers)}"
        self.sql("postgres", f"CREATE DATABASE {name} OWNER {OWNER} TEMPLATE {template} STRATEGY FILE_COPY {options}")
        return name

    @contextmanager
    def replica(self):
        """A streaming standby of this server, with its databases and roles."""
        standby = Cluster(**self._settings)
        standby.password = self.password
        standby._settings["port"] = standby.port = free_port()
        try:
            flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"]
            standby._run("pg_basebackup", "-D", standby._data, "-d", self.url("postgres", ADMIN), *flags)
            standby._configure()
            standby.start()
            yield standby
        finally:
            standby.__exit__()

    @contextmanager
    def pgbouncer(self, program, pool_size):
        """The port of a PgBouncer in transaction mode."""
        port = free_port()
        users = self._file("users.txt", f'"{SERVING}" "{self.password}"\n')
        config = self._file(
            f"pgbouncer-{port}.ini",
            f"[databases]\n* = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {users}\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
            "log_connections = 0\nlog_disconnections = 0\nlog_stats = 0\n"
            f"pidfile = {self.folder}/pgbouncer-{port}.pid\n",
        )
        with subprocess.Popen([program, config], stderr=subprocess.PIPE, encoding="utf-8", **self._as) as process:
            try:
                assert any("process up" in line for line in process.stderr), "PgBouncer did not start"
                yield port
            finally:
                process.kill()

    def _create(self):
        password = self._file("password", self.password)
        flags = ["--no-sync", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--data-checksums"]
        self._run("initdb", "-D", self._data, "-U", ADMIN, "--pwfile", password, *flags)
        self._configure()
        self.start()
        for role in (OWNER, SERVING):
            self.sql("postgres", f"CREATE ROLE {role} LOGIN PASSWORD '{self.password}'")
        self.sql("postgres", "CREATE DATABASE with_vector STRATEGY FILE_COPY")
        self.sql("with_vector", "CREATE EXTENSION vector")

    def _configure(self):
        with (self._data / "postgresql.conf").open("a", encoding="utf-8") as config:
            config.writelines(f"{name} = '{value}'\n" for name, value in self._settings.items())

    def _file(self, name, text):
        file = self.folder / name
        file.write_text(text, encoding="utf-8")
        file.chmod(0o644)
        return file

    def _run(self, program, *arguments):
        done = subprocess.run([shutil.which(program), *arguments], capture_output=True, encoding="utf-8", **self._as)
        assert done.returncode == 0, f"{program} failed: {done.stderr}"
