"""One `trajlink serve` process."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

from harness.client import ADMIN_KEY, Client, UnavailableError
from harness.waiting import PATIENCE_S, wait_for

MEMORY_CAP_BYTES = 6 << 30


class Server:
    def __init__(self, folder: Path, log: Path, role: str, database_url: str | None) -> None:
        """Without a URL, the server runs its embedded Postgres."""
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.log = log
        self._port: int | None = None
        self._variables = {
            "PATH": os.environ["PATH"],
            "TRAJLINK_ADMIN_KEY": ADMIN_KEY,
            "TRAJLINK_DATA_DIR": str(folder),
            "TRAJLINK_LISTEN": "127.0.0.1:0",
            "TRAJLINK_NO_DOWNLOAD": "true",
            "TRAJLINK_ROLE": role,
        } | ({"DATABASE_URL": database_url} if database_url else {})
        self.start()

    @property
    def api(self) -> Client:
        port = self._port
        if port is None:
            raise UnavailableError("the server is down")
        return Client(port)

    def start(self) -> None:
        with self.log.open("ab") as log:
            offset = log.tell()
            command = [os.environ["TRAJLINK_BINARY"], "serve"]
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=self._variables, stderr=log
            )
        resource.prlimit(self.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP_BYTES,) * 2)

        def is_listening() -> bool:
            said = self.log.read_bytes()[offset:]
            assert self.process.poll() is None, f"the server did not start: {said.decode()}"
            found = re.search(rb"listening on http://127.0.0.1:(\d+)\n", said)
            self._port = int(found[1]) if found else None
            return found is not None

        wait_for("the server to listen", is_listening)

    def restart_with(self, **variables: str) -> None:
        self.stop()
        self._variables |= variables
        self.start()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        self._port = None
        self.process.send_signal(how)
        self.process.wait(PATIENCE_S)

    def await_readiness(self) -> None:
        wait_for("the server to be ready", lambda: self.api.ask("GET /readyz").status == 200)

    def cpu_s(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        user_ticks, system_ticks = fields[11:13]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")

    def peak_memory_mib(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) >> 10
