"""A lab host's operating system: the units, tasks and logs that the scripts in `shims/` print.

Each script is one process, as the command that it stands for is, because a whole fleet runs on the operator's cores.
So what they print is published as shell code, which they source.
"""

import shlex
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lab.cpu import DAY, Busy
from lab.part import Part

SHIMS = Path(__file__).with_name("shims")
CORES = 8
MEMORY_KIB = 32_768_000
UPTIME = 41 * DAY + 11_520
ERROR, WARNING, INFO = 3, 4, 6

TOP = """\
top - {at:%T} up 41 days,  3:12,  0 users,  load average: {load:.2f}, {load:.2f}, {load:.2f}
Tasks: {total:3} total, {running:3} running, {sleeping:3} sleeping,   0 stopped,   0 zombie
%Cpu(s):{user:5.1f} us,{system:5.1f} sy,  0.0 ni,{idle:5.1f} id,  0.0 wa,  0.0 hi,  0.0 si,  0.0 st
MiB Mem :  32000.0 total,  18230.4 free,   6120.8 used,   8104.3 buff/cache
MiB Swap:   4096.0 total,   4096.0 free,      0.0 used.  25879.2 avail Mem

    PID USER      PR  NI    VIRT    RES    SHR S  %CPU  %MEM     TIME+ COMMAND
"""

RUNNING_UNIT = """\
$running {name}.service - {name}
     Loaded: loaded (/etc/systemd/system/{name}.service; enabled; preset: enabled)
     Active: active (running) since {since}; $age ago
   Main PID: {pid} ({name})
      Tasks: 5 (limit: 38290)
     Memory: 14.2M
     CGroup: /system.slice/{name}.service
             ${{branch}}{pid} {command}
"""

FAILED_UNIT = """\
$failed {name}.service - {name}
     Loaded: loaded (/etc/systemd/system/{name}.service; enabled; preset: enabled)
     Active: failed (Result: exit-code) since {since}; $age ago
    Process: {pid} ExecStart={command} (code=exited, status=1/FAILURE)
   Main PID: {pid} (code=exited, status=1/FAILURE)
"""

# The last $lines entries of $units, up to $priority. The first pass only counts them.
SHOW_LOG = """\
entry() {{
  case ${{units:- $1 }} in *" $1 "*) [ "$2" -le "$priority" ] || return 0 ;; *) return 0 ;; esac
  left=$((left + step))
  [ $step = -1 ] && [ $left -lt "$lines" ] || return 0
  shown=yes
  case $output in
    cat) printf '%s\\n' "$8" ;;
    *iso*) printf '%s %s: %s\\n' "$4" "$7" "$8" ;;
    *) printf '%s %s: %s\\n' "$3" "$7" "$8" ;;
  esac
}}
show_log() {{
  left=0
  for name in emerg alert crit err warning notice info debug; do
    [ "$priority" != $name ] || priority=$left
    left=$((left + 1))
  done
  left=0
  for step in 1 -1; do . {journal}; done
}}
"""


@dataclass(frozen=True)
class Task:
    pid: int
    user: str
    command: str
    cpu: float = 0.0  # Percent of one core.
    memory: float = 0.1  # Percent.
    age: int = UPTIME

    @property
    def state(self) -> str:
        return "R" if self.cpu >= 50 else "S"


class System(Part):
    """Starts healthy, with no unit. The scripts in `shims` read files, so a change shows in the very next command."""

    shims: Path

    def __init__(self, hostname: str, busy: Busy) -> None:
        self._hostname = hostname
        self._busy = busy
        self._booted = time.time() - UPTIME
        self._units: dict[str, Task] = {}
        self._failed: set[str] = set()
        self._journal: list[str] = []
        self._tasks = [
            Task(1, "root", "/sbin/init"),
            Task(412, "root", "/lib/systemd/systemd-journald"),
            Task(688, "root", "/usr/sbin/sshd -D"),
            Task(1204, "postgres", "/usr/lib/postgresql/15/bin/postgres -D /srv/postgresql", cpu=38.0, memory=9.4),
            Task(1377, "www-data", "/usr/bin/gunicorn --workers 4 shop.wsgi", cpu=31.0, memory=3.1),
        ]

    def shim(self, command: str, script: str) -> None:
        """Adds or replaces a command with a shell script, such as `sleep 600`."""
        self._publish(f"bin/{command}", f"#!/bin/sh\n{script}\n")

    def restore_shim(self, command: str) -> None:
        if (SHIMS / command).exists():
            self._publish(f"bin/{command}", (SHIMS / command).read_text())
        else:
            (self.shims / command).unlink()

    def add_task(self, user: str, command: str, *, cpu: float, memory: float = 0.1, age: int = 60) -> None:
        self._tasks.append(Task(20_000 + len(self._tasks), user, command, cpu, memory, age))
        self._publish_tasks()

    def start_unit(self, name: str, *, ago: float = 0) -> None:
        """Makes a unit run, adding it if it is new."""
        pid = self._units[name].pid + 100 if name in self._units else 900 + len(self._units)
        self._units[name] = Task(pid, "daemon", f"/usr/local/bin/{name}", cpu=0.3, age=int(ago))
        self._failed.discard(name)
        self._log(name, "systemd[1]", f"Started {name}.service - {name}.", INFO, ago)
        self._publish_unit(name, RUNNING_UNIT, ago)

    def fail_unit(self, name: str, *last_words: str, ago: float = 0) -> None:
        """Makes a running unit fail, after it has logged `last_words`."""
        self._failed.add(name)
        for line in last_words:
            self._log(name, f"{name}[{self._units[name].pid}]", line, INFO, ago)
        for line in ("Main process exited, code=exited, status=1/FAILURE", "Failed with result 'exit-code'."):
            self._log(name, "systemd[1]", f"{name}.service: {line}", WARNING, ago)
        self._publish_unit(name, FAILED_UNIT, ago)

    def allow_restarts(self, restart: Callable[[str], object]) -> list[str]:
        """From now on `systemctl restart UNIT` calls `restart`. The list grows by each unit that is asked for."""
        jobs, asked, stopping = self.folder / "jobs", [], threading.Event()
        jobs.mkdir()
        jobs.chmod(0o777)

        def serve() -> None:
            while not stopping.wait(0.05):
                for job in jobs.iterdir():
                    asked.append(job.name.partition(".")[2])
                    restart(asked[-1])
                    job.unlink()

        server = threading.Thread(target=serve, daemon=True)
        server.start()
        self._stack.callback(server.join)
        self._stack.callback(stopping.set)
        return asked

    def log_kernel(self, message: str, *, priority: int = ERROR, ago: float = 0) -> None:
        self._log("kernel", "kernel", message, priority, ago)

    def _start(self) -> None:
        self.shims = self.folder / "bin"
        for folder in (self.folder, self.shims, self.folder / "units"):
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
        for script in SHIMS.iterdir():
            self.restore_shim(script.name)
        self.shim("nproc", f"echo {CORES}")
        self.shim("uptime", f"echo {datetime.fromtimestamp(self._booted).astimezone():%F %T}")
        self._publish("log", SHOW_LOG.format(journal=shlex.quote(str(self.folder / "journal"))))
        self.log_kernel("EXT4-fs (sda2): mounted filesystem with ordered data mode.", priority=INFO, ago=UPTIME - 2)
        self.log_kernel("ixgbe 0000:3b:00.0 eno1: NIC Link is Up 10 Gbps", priority=INFO, ago=UPTIME - 9)
        self._publish_tasks()

    def _log(self, unit: str, source: str, message: str, priority: int, ago: float) -> None:
        at = datetime.fromtimestamp(time.time() - ago, UTC)
        stamps = f"{at:%b %d %T}", f"{at:%FT%T%z}", f"{at:%a %b %e %T %Y}", f"{at.timestamp() - self._booted:12.6f}"
        columns = unit, str(priority), *stamps, f"{self._hostname} {source}", message
        self._journal.append(f"entry {shlex.join(columns)}\n")
        self._publish("journal", "".join(self._journal))

    def _publish_unit(self, name: str, layout: str, ago: float) -> None:
        task = self._units[name]
        since = f"{datetime.fromtimestamp(time.time() - ago, UTC):%a %F %T %Z}"
        status = layout.format(name=name, since=since, pid=task.pid, command=task.command)
        # The age grows as systemd's does, by the one clock that a shell can read without starting a process.
        uptime = int(Path("/proc/uptime").read_text().partition(".")[0])
        self._publish(f"units/{name}", f'age_of {uptime - int(ago)}\nstatus="{status}"\n')
        self._publish_tasks()

    def _publish_tasks(self) -> None:
        daemons = [task for name, task in self._units.items() if name not in self._failed]
        tasks = sorted([*self._tasks, *daemons], key=lambda task: -task.cpu)
        busy, running = 100 * self._busy(time.time()), sum(task.state == "R" for task in tasks)
        summary = TOP.format(
            at=datetime.now(UTC),
            load=CORES * busy / 100,
            total=len(tasks),
            running=running,
            sleeping=len(tasks) - running,
            user=0.9 * busy,
            system=0.1 * busy,
            idle=100 - busy,
        )
        top = summary + "".join(map(_top_row, tasks))
        ps = "    PID    PPID USER     STAT %CPU %MEM ELAPSED COMMAND\n" + "".join(map(_ps_row, tasks))
        self._publish("tasks", f"top={shlex.quote(top)}\nps={shlex.quote(ps)}\n")

    def _publish(self, name: str, text: str) -> None:
        # Replaced whole, as a command may be reading it; open to all, as sshd may run as another user.
        draft = self._write("draft", text)
        draft.chmod(0o755)
        draft.replace(self.folder / name)


def _top_row(task: Task) -> str:
    resident = int(MEMORY_KIB * task.memory / 100)
    minutes, seconds = divmod(int(task.age * task.cpu / 100), 60)
    spent = f"{minutes}:{seconds:02}" + (".00" if minutes < 1000 else "")
    return (
        f"{task.pid:7} {task.user:8}  20   0 {_kib(2 * resident):>7} {_kib(resident):>6}   9216 {task.state}"
        f" {task.cpu:5.1f} {task.memory:5.1f} {spent:>9} {Path(task.command.split()[0]).name[:15]}\n"
    )


def _ps_row(task: Task) -> str:
    cpu = f"{task.cpu:4.1f}" if task.cpu < 100 else f"{task.cpu:4.0f}"
    parent = 0 if task.pid == 1 else 1
    return (
        f"{task.pid:7} {parent:7} {task.user:8} {task.state}s   {cpu} {task.memory:4.1f} {task.age:7} {task.command}\n"
    )


def _kib(size: int) -> str:
    return str(size) if size < 1_000_000 else f"{size / 2**20:.1f}g"
