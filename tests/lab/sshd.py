"""A real OpenSSH server with one account, whose commands find a folder of shims first on their PATH."""

import os
import shlex
import shutil
import socket
from collections.abc import Mapping

from lab.part import Part
from lab.process import Process, run
from lab.system import System
from lab.tools import LIBRARIES, tool

NOBODY = 65534

CONFIG = """\
ListenAddress {address}:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/authorized_keys
AuthenticationMethods publickey
DisableForwarding yes
PidFile none
StrictModes no
UsePAM no
"""

# For OpenSSH 9.8 and later, which would otherwise lock out a client that a test makes fail.
SPLIT_SSHD_CONFIG = {
    "sshd-session": "SshdSessionPath {folder}/sshd-session\nPerSourcePenalties no\n",
    "sshd-auth": "SshdAuthPath {folder}/sshd-auth\n",
}

# sshd leaves a hung command running when its connection ends. This shell takes its process group down instead.
LOGIN_SHELL = """\
#!/bin/sh
export PATH={shims}:/usr/bin:/bin
exec setpriv --pdeathsig=TERM sh -c 'trap "kill -KILL 0" TERM; exec 3<&0; sh "$@" <&3 3<&- & wait $!' sh "$@"
"""
PLAIN_LOGIN_SHELL = """\
#!/bin/sh
export PATH={shims}:/usr/bin:/bin
exec sh "$@"
"""


class Sshd(Part):
    """`private_key` logs `user` in, unless the server was told to refuse it.

    `config` is put before the lab's own lines, and so wins; `{folder}` in it is where `files` are written. With
    `tidy` off, the login shell leaves commands running as a real one does.
    """

    user = "triage"
    port: int
    host_key: str
    private_key: str

    def __init__(
        self,
        address: str,
        system: System,
        *,
        refuses_key: bool = False,
        config: str = "",
        files: Mapping[str, str] | None = None,
        tidy: bool = True,
    ) -> None:
        self.address = address
        self._system = system
        self._refuses_key = refuses_key
        self._config, self._files, self._tidy = config, files or {}, tidy

    def authorize(self, *public_keys: str) -> None:
        """From now on, only these keys log in."""
        self._write("authorized_keys", "\n".join(public_keys))

    @property
    def log(self) -> str:
        return self.process.log.read_text()

    def _start(self) -> None:
        self.port = self._reserve_port(self.address)
        _, self.host_key = self._new_key("host_key")
        self.private_key, public_key = self._new_key("client_key")
        self.authorize("" if self._refuses_key else public_key)
        for name, text in self._files.items():
            self._write(name, text).chmod(0o600)

        # As root, sshd demands a system account and a folder under /run. So it runs as nobody, from a copy,
        # because nobody may be unable to read the checkout.
        uid = NOBODY if os.geteuid() == 0 else None
        parts = list(tool("sshd").parent.glob("sshd-*"))
        for path in (tool("sshd"), *parts, tool("libnss_wrapper.so"), *LIBRARIES.iterdir()):
            shutil.copy(path, self.folder)
        template = f"{self._config}\n{CONFIG}" + "".join(SPLIT_SSHD_CONFIG.get(part.name, "") for part in parts)
        config = self._write("sshd_config", template.format(address=self.address, port=self.port, folder=self.folder))
        environment = self._invent_account(uid or os.geteuid(), uid or os.getegid())
        if uid:
            for path in (self.folder, *self.folder.iterdir()):
                os.chown(path, uid, uid)

        # -r: it forks for a connection without starting itself afresh, which is a third of what a login costs.
        command = [self.folder / "sshd", "-D", "-e", "-r", "-f", config]
        self.process = self._launch(Process(command, self.folder, self._greets, environment=environment, uid=uid))

    def _new_key(self, name: str) -> tuple[str, str]:
        path = self.folder / name
        run(tool("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)
        return path.read_text(), path.with_suffix(".pub").read_text().strip()

    def _invent_account(self, uid: int, gid: int) -> dict[str, str]:
        """The environment in which sshd sees our account, which has none of the real user's shell or rc files."""
        script = LOGIN_SHELL if self._tidy else PLAIN_LOGIN_SHELL
        shell = self._write("login-shell", script.format(shims=shlex.quote(str(self._system.shims))))
        shell.chmod(0o755)
        return {
            "LD_LIBRARY_PATH": str(self.folder),
            "LD_PRELOAD": str(self.folder / "libnss_wrapper.so"),
            "NSS_WRAPPER_PASSWD": str(self._write("passwd", f"{self.user}:*:{uid}:{gid}::{self.folder}:{shell}\n")),
            "NSS_WRAPPER_GROUP": str(self._write("group", f"{self.user}:*:{gid}:\n")),
        }

    def _greets(self) -> bool:
        with socket.create_connection((self.address, self.port), timeout=5) as connection:
            return connection.recv(4) == b"SSH-"
