"""Which evidence bears on which alert, and which of it may dismiss the alert."""

from dataclasses import dataclass, replace
from functools import cached_property

from nodetriage.diagnosis.findings import Topic


@dataclass(frozen=True)
class Family:
    topic: Topic
    words: str
    """A pattern over the alert's name, spelled as lower-case words with spaces between."""
    deciding: tuple[str, ...]
    """One of these must show the topic healthy for a dismissal. With none, the alert is never dismissed."""
    context: tuple[str, ...]
    """Also collected, because it may hold the cause."""
    indispensable: tuple[str, ...] = ()
    """Unless left out of a recording, it must itself show health; being merely not configured blocks a dismissal."""
    needs: tuple[str, ...] = ()
    """These see faults that the deciding probes do not, so a dismissal needs them read, in a recording too."""
    measure: str = ""
    """The figure that the alert is about, where that is not the topic's usual one: `swap`, say, not memory."""
    related: tuple[Topic, ...] = ()
    """Other topics whose causes can also set the alert off."""
    noticed_from: int = 0
    """The percentage below which readers call the figure healthy. A rule that fires lower cannot be disproved."""

    @cached_property
    def probes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.deciding, *self.context, "alert_expression")))

    @cached_property
    def topics(self) -> frozenset[Topic]:
        return frozenset((self.topic, *self.related))

    def never_dismissed(self) -> "Family":
        return replace(self, deciding=(), context=(*self.deciding, *self.context))


REACH = ("ping", "tcp")
BMC = ("ipmi_chassis", "ipmi_sdr", "ipmi_sel")
SERVICES = ("systemctl_status", "service_ps", "journal")
LOAD = ("top", "ps")
KERNEL = ("kernel_log", "node")
_SENSORS = ("ipmi_sdr", "hardware_metrics")
_USAGE = ("top", "host_metrics")
_SPACE = ("df", "host_metrics")
_LINKS = ("interfaces", "host_metrics")
_TABLES = ("kernel_tables", "host_metrics")
_DISKS = ("smartctl", "mdstat", "hardware_metrics", "journal", *KERNEL)
_PARTS = (*BMC, "hardware_metrics", *KERNEL)
_HOST = (*REACH, *BMC, *SERVICES, *KERNEL, *_USAGE, "df", "hardware_metrics", "recent_changes")
_EVERYTHING = ("heartbeat", *_HOST, "ps", "smartctl", "mdstat", "nvidia_smi", "interfaces", "kernel_tables", "clock")

_HARDWARE = (Topic.POWER, Topic.THERMAL, Topic.MEMORY_ERRORS, Topic.DISK_HEALTH, Topic.GPU, Topic.EVENT_LOG)
_RESOURCES = (Topic.DISK_SPACE, Topic.INODES, Topic.MEMORY_USE, Topic.PROCESSES)
_SLOWNESS = (Topic.CPU, Topic.DISK_LOAD, Topic.MEMORY_USE)

_DISK = r"\b(disks?|drives?|nvme|ssd|hdd|storage|sata|scsi)\b"
_FILESYSTEM = r"\b(disks?|file ?systems?|fs|volumes?|partitions?|mount|storage|rootfs|nodefs|imagefs)\b"
_GPU = r"gpus?\b|dcgm|nvidia"
_MEMORY = r"\b(memory|mem|ram)\b"
_HEAT = r"\btemp(erature)?s?\b|over ?temp|thermal|\bhot\b|overheat"
_NETWORK = r"network|\b(net|nic|interface|link|ethernet|eth|carrier|port)\b"
_TRAFFIC = r"\bi ?o(ps)?\b|latency|saturat|slow|busy|queue|await|\b(read|write)|throughput"
_ROOM = r"space|full|fill|usage|used|\blow\b|capacity|util|free"
_GONE = (
    r"\b(down|missing|unreachable|offline|dead|absent|lost|unavailable|unresponsive|not (responding|reporting|up))\b"
)


def _both(first: str, second: str) -> str:
    return rf"^(?=.*(?:{first}))(?=.*(?:{second}))"


# The first match wins, so a narrow family stands before a wide one.
# fmt: off
FAMILIES = (
    # Nothing is wrong with the host, or the complaint is about the monitoring itself.
    Family(Topic.OTHER, r"under ?(utili|used)|\bidle\b|low (cpu|gpu|memory) (usage|util)", (), _USAGE),
    Family(Topic.OTHER, r"(kernel|os) version|reboot required|"
           r"requires reboot|updates? (pending|available)|pending (updates?|upgrades?)", (), ("recent_changes",)),
    Family(Topic.SERVICE, r"text ?file|collector (scrape )?(fail|error)", (), (*SERVICES, "df", "kernel_log"),
           measure="collector"),
    Family(Topic.SERVICE, r"\bcert(ificate)?s?\b", (), (*SERVICES, "node", "clock"), related=(Topic.CLOCK,)),

    Family(Topic.GPU, _both(_GPU, _both(_HEAT, rf"{_MEMORY}|hbm|thrott")), (), ("nvidia_smi", *_PARTS),
           related=(Topic.THERMAL,)),
    Family(Topic.GPU, _both(_GPU, _HEAT), ("nvidia_smi",), _PARTS, measure="heat", related=(Topic.THERMAL,)),
    Family(Topic.GPU, _both(_GPU, _both(rf"{_MEMORY}|vram|\bfb\b", r"util|us(ag)?e|full|high|low|out of|exhaust")), (),
           ("nvidia_smi", "hardware_metrics", *KERNEL), measure="memory"),
    Family(Topic.GPU, _both(_GPU, r"util|usage|full|power|clock|thrott|exporter|\bpcie?\b"), (),
           ("nvidia_smi", "hardware_metrics", *KERNEL, *SERVICES)),
    Family(Topic.GPU, r"\bnv ?(link|switch)|fabric ?manager", (),
           ("nvidia_smi", "hardware_metrics", *KERNEL, "journal")),
    Family(Topic.GPU, r"\bxid", ("kernel_log",), ("nvidia_smi", "hardware_metrics", "node")),
    Family(Topic.GPU, r"gpus?\b|dcgm|nvidia|nvml|cuda|row remap|accelerator",
           ("nvidia_smi",), ("hardware_metrics", *KERNEL, "ipmi_sel")),

    Family(Topic.EVENT_LOG, _both(r"\bsel\b|event log", r"full|space"), (), BMC),
    Family(Topic.EVENT_LOG, r"\bsel\b|event log", ("ipmi_sel",), BMC),
    Family(Topic.MEMORY_ERRORS, rf"\b(edac|ecc|dimm)\b|{_both(_MEMORY, 'error|corrupt|correctable|fail')}",
           ("kernel_log", "ipmi_sel", "hardware_metrics"), _PARTS),
    Family(Topic.KERNEL, r"\b(mce|pcie?|aer|cper|ierr|caterr|nmi)\b|machine check|cpu (error|fault)",
           ("kernel_log",), _PARTS, related=(Topic.MEMORY_ERRORS, Topic.SENSORS, Topic.EVENT_LOG)),

    Family(Topic.DISK_HEALTH, _both(rf"\bsmart|{_DISK}", _HEAT), ("smartctl",), (*_DISKS, "ipmi_sdr"),
           measure="heat", related=(Topic.THERMAL,)),
    # Healthy software arrays say nothing of a controller's.
    Family(Topic.DISK_HEALTH, r"mega ?(raid|cli)|\b(hardware|hw) raid|raid (controller|batt)|smart array|"
           r"\b(perc|storcli|ssacli|hpsa|bbu)\b", (), (*_DISKS, *BMC)),
    Family(Topic.DISK_HEALTH, r"raid|\bmd(adm|stat)?\b|\barray\b", ("mdstat",), (*_DISKS, *BMC)),
    Family(Topic.DISK_HEALTH, r"read ?only|device error|\b(xfs|ext4|btrfs|zfs|zpool)\b|\bi ?o errors?|"
           + _both(r"file ?system|\bfs\b", "error|corrupt"), (), (*_DISKS, *_SPACE), measure="filesystem"),
    Family(Topic.DISK_HEALTH, _both(r"ipmi|\bbmc\b|chassis", _DISK), ("ipmi_sdr", "ipmi_chassis"), (*_PARTS, *_DISKS)),
    Family(Topic.DISK_HEALTH, r"\bsmart(ctl|mon|d)?\b|sectors?\b|\bwear|media error|available spare|"
           + _both(_DISK, r"health|fail|error|fault|bad|degraded|missing|offline|critical warning|predict(ive|ed) f"),
           ("smartctl",), (*_DISKS, "ipmi_sdr", "ipmi_sel"), measure="smart"),

    Family(Topic.THERMAL, rf"{_HEAT}|\bfans?\b|cooling", (*_SENSORS, "ipmi_chassis"), (*_PARTS, *LOAD)),
    Family(Topic.POWER, r"chassis power (fault|overload)", ("ipmi_chassis",), _PARTS),
    Family(Topic.AVAILABILITY, r"power(ed)? (off|down)|chassis power|(host|node|server|system) power stat",
           ("ipmi_chassis",), (*REACH, *_PARTS), related=(Topic.POWER,)),
    Family(Topic.POWER, r"power (consumption|draw|usage)|watts", (), (*_PARTS, *LOAD)),
    Family(Topic.POWER, r"power|\bpsu|voltage|battery|redundancy|current (sensor|state)", _SENSORS, _PARTS),
    Family(Topic.OTHER, _both(r"ipmi|\bbmc\b|redfish|idrac|\bilo\b", _GONE), (), (*BMC, *REACH)),
    Family(Topic.EVENT_LOG, _both(r"ipmi|\bbmc\b|idrac|\bilo\b", r"^(?!.*sensor).*\b(logs?|events?)\b"),
           ("ipmi_sel",), BMC),
    Family(Topic.SENSORS, r"intrusion", (*_SENSORS, "ipmi_chassis"), _PARTS),
    Family(Topic.SENSORS, r"chassis (fault|status|state)", (*_SENSORS, "ipmi_chassis"), _PARTS,
           needs=("ipmi_chassis",)),
    Family(Topic.SENSORS, r"sensor|ipmi (sdr|current)", _SENSORS, _PARTS),
    # The health of the whole machine includes its memory, processors and buses, whose errors are events, not readings.
    Family(Topic.SENSORS, r"ipmi|\bbmc\b|redfish|idrac|\bilo\b|chassis", _SENSORS, _PARTS, needs=("ipmi_sel",)),
    Family(Topic.SENSORS, r"hardware|\bhw\b", ("ipmi_sdr",), (*_PARTS, *_DISKS), needs=("ipmi_sel",),
           related=(*_HARDWARE, Topic.KERNEL)),

    Family(Topic.CLOCK, r"clock|\bntp|chrony|\bptp\b|\btime ?(sync|drift|skew|offset|not sync)",
           ("clock", "host_metrics"), ("journal", *KERNEL)),
    Family(Topic.NETWORK, r"conntrack", _TABLES, KERNEL, measure="conntrack", noticed_from=60),
    Family(Topic.PROCESSES, r"file ?(descriptor|handle)|\bfds?\b|open files", (), (*_TABLES, "ps", "journal", *KERNEL),
           measure="files"),
    Family(Topic.PROCESSES, r"zombie|defunct", ("top",), ("ps",), measure="zombies"),
    Family(Topic.PROCESSES, r"\b(processes|procs|threads|pids?|forks?)\b|process count", (),
           (*LOAD, *_TABLES, *KERNEL)),

    Family(Topic.DISK_LOAD, r"\b(nfs|cifs|lustre|iscsi)\b", (), (*KERNEL, "journal", *LOAD, *_SPACE),
           related=(Topic.NETWORK, Topic.DISK_HEALTH, Topic.DISK_SPACE)),
    Family(Topic.INODES, r"inodes?|files (filling|full)|out of files", _SPACE, (), noticed_from=70),
    Family(Topic.DISK_SPACE, r"disk pressure|nodefs|imagefs", ("node",), _SPACE, measure="pressure",
           related=(Topic.INODES,)),
    Family(Topic.CPU, r"\bi ?o ?wait", _USAGE, ("ps", "cpu_history", *_DISKS), measure="iowait", noticed_from=8,
           related=(Topic.DISK_LOAD,)),
    Family(Topic.DISK_LOAD, _both(_DISK, _TRAFFIC), (), (*LOAD, *_DISKS, "host_metrics"), related=(Topic.DISK_HEALTH,)),
    Family(Topic.MEMORY_USE, r"\bswap (in|out|rate|activ)|swapping|pages? ?faults?", (), (*_USAGE, "ps", *KERNEL)),
    Family(Topic.MEMORY_USE, r"\bswap", _USAGE, ("ps", *KERNEL), measure="swap", noticed_from=40),
    Family(Topic.DISK_SPACE, r"out of space|no space|" + _both(_FILESYSTEM, _ROOM), _SPACE, (), noticed_from=70),

    Family(Topic.MEMORY_USE, rf"\boom|{_both(_MEMORY, 'pressure|leak|evict|kill|available$')}", (),
           (*_USAGE, "ps", "journal", *KERNEL), measure="pressure"),
    Family(Topic.MEMORY_USE, _MEMORY, _USAGE, ("ps", *KERNEL), noticed_from=70),
    Family(Topic.CPU, r"steal", _USAGE, ("cpu_history",), measure="steal", noticed_from=4),
    Family(Topic.CPU, r"thrott|frequency", (), (*LOAD, *_PARTS), related=(Topic.THERMAL, Topic.POWER)),
    Family(Topic.KERNEL, r"lock ?up|hung|\bstall|deadlock|\boops|panic|segfault|task blocked|blocked task", (),
           (*_PARTS, "journal", *LOAD), related=(Topic.DISK_LOAD,)),
    Family(Topic.CPU, r"context switch|interrupts|softirq|cpu pressure", (), (*_USAGE, "ps", "cpu_history")),
    Family(Topic.CPU, r"\bcpus?\b|processor", (*_USAGE, "cpu_history"), ("ps", "ipmi_sdr", "kernel_log"),
           noticed_from=50),
    Family(Topic.CPU, r"\bload(avg|\d+)?\b(?! balanc)|system saturation|(host|node|server|system) overload",
           _USAGE, ("ps", "cpu_history", "kernel_log"), measure="load", related=(Topic.DISK_LOAD,)),

    Family(Topic.NETWORK, r"\bbond|lacp", _LINKS, KERNEL, measure="bond"),
    Family(Topic.NETWORK, r"infini ?band|\b(ib|rdma|roce|hca)\b", (), (*_LINKS, *KERNEL), measure="infiniband"),
    Family(Topic.NETWORK, r"throughput|bandwidth|traffic|" + _both(_NETWORK, "saturat"), (), (*_LINKS, *LOAD),
           measure="throughput"),
    Family(Topic.NETWORK, _both(_NETWORK, r"\berr(or)?s?\b|\bcrc\b"), _LINKS, (*KERNEL, "ping"), measure="errors"),
    Family(Topic.NETWORK, r"packets? loss|\b(ping|icmp)\b|network (latency|unreachable)",
           ("ping",), (*REACH, *_LINKS, *BMC, *KERNEL), related=(Topic.AVAILABILITY,)),
    Family(Topic.NETWORK, _both(_NETWORK, "flap"), ("kernel_log",), (*REACH, *_LINKS, *KERNEL, "journal"),
           measure="flaps"),
    Family(Topic.NETWORK, rf"{_NETWORK}|\b(dns|tcp|udp|arp|mtu|cni|packets?)\b|connectivity|unregister", (),
           (*REACH, *_LINKS, *KERNEL, "kernel_tables", "journal"), measure="link"),

    Family(Topic.OTHER, r"too many pods", (), ("node",)),
    Family(Topic.OTHER, r"pressure|evict", (), ("node", *_SPACE, *LOAD), measure="pressure", related=_RESOURCES),
    Family(Topic.AVAILABILITY, r"\bpleg\b|pod start ?up", (), (*SERVICES, *KERNEL, *_USAGE, "ps", "df"),
           measure="pods", related=_SLOWNESS),
    Family(Topic.AVAILABILITY, r"not ?ready|kube node unreachable", ("node",), ("heartbeat", *_HOST)),
    Family(Topic.AVAILABILITY, r"reboot|\buptime|(host|node|server) restart", (), _HOST, measure="reboot",
           related=(Topic.KERNEL, Topic.EVENT_LOG)),
    Family(Topic.AVAILABILITY, r"readiness|kubelet|container ?(runtime|d)|docker|crio", (), ("heartbeat", *_HOST),
           related=(Topic.SERVICE,)),
    Family(Topic.SERVICE, r"systemd|\b(service|unit|daemon|process)\b|crash ?loop", ("systemctl_status",),
           ("journal", "df", "kernel_log", "host_metrics", "recent_changes")),
    Family(Topic.KERNEL, r"kernel|dmesg|kmsg", ("kernel_log",), ("journal", "node", "ipmi_sel")),
    Family(Topic.AVAILABILITY, r"^(host|node|server|machine) (is )?(un|not )reachable$", ("ping", "heartbeat"), _HOST,
           measure="ping"),
    Family(Topic.AVAILABILITY, r"heartbeat|scrape|\bno (data|metrics)\b|^(up|down)$|" + _both(
               r"\b(instance|host|node|server|machine|vm|target|job|exporter|telegraf|agent|metrics)s?\b", _GONE),
           ("heartbeat", "systemctl_status"), _HOST,
           # A running exporter does not prove that it is being scraped.
           indispensable=("heartbeat",)),
    Family(Topic.AVAILABILITY, rf"{_GONE}|\b(ssh|probe)\b", (), ("heartbeat", *_HOST), related=(Topic.SERVICE,)),
    Family(Topic.OTHER, r"slow|latency", (), _EVERYTHING, related=(*_SLOWNESS, Topic.NETWORK, Topic.DISK_HEALTH)),
    Family(Topic.OTHER, _both(r"\b(host|node|server|machine|system|journal|logs?|syslog)\b",
                              r"health|problem|fault|error|fail|degraded|critical|crash"),
           (), _EVERYTHING, related=tuple(Topic)),
)
# fmt: on

# An alert that says nothing of its subject is blamed only on what breaks workloads: not on a busy CPU or a spare PSU.
BROAD = Family(
    Topic.OTHER,
    "",
    (),
    _EVERYTHING,
    related=(
        *(Topic.AVAILABILITY, Topic.SERVICE, Topic.KERNEL, Topic.NETWORK),
        *(Topic.DISK_HEALTH, Topic.MEMORY_ERRORS, Topic.GPU),
    ),
)

# What lies beneath comes first, so that among findings of one weight it leads.
WORKLOAD = Family(
    Topic.WORKLOAD,
    "",
    ("workload_nodes", "workload_dependencies", "workload_health"),
    ("workload_logs", "workload_metrics"),
    indispensable=("workload_health",),
)
