"""Which workloads may be read, and how their metrics are found."""

from pydantic import Field

from nodetriage.api.workload import ObjectName
from nodetriage.settings.section import Section

_PODS = 'namespace="$namespace",pod=~"$pods"'
_CONTAINERS = f'{_PODS},container!="",container!="POD"'
_LIMITS = f'max by (pod, container) (kube_pod_container_resource_limits{{{_PODS},resource="%s"}})'
_REQUESTS = f"sum(rate(http_requests_total{{{_PODS}%s}}[5m]))"
_FAILED = " or ".join(_REQUESTS % f',{label}=~"5.."' for label in ("code", "status", "status_code"))


class Queries(Section):
    """PromQL that gives one number. `$namespace`, `$name` and `$pods`, a pattern, are filled in. Empty is off."""

    cpu: str = (
        f"max(sum by (pod, container) (rate(container_cpu_usage_seconds_total{{{_CONTAINERS}}}[5m]))"
        f" / {_LIMITS % 'cpu'})"
    )
    """The busiest container's CPU use, as a share of its limit."""
    memory: str = (
        f"max(max by (pod, container) (container_memory_working_set_bytes{{{_CONTAINERS}}}) / {_LIMITS % 'memory'})"
    )
    """The fullest container's memory use, as a share of its limit."""
    request_rate: str = _REQUESTS % ""
    """Requests a second."""
    error_rate: str = f"({_FAILED} or vector(0)) / {_REQUESTS % ''}"
    """The share of requests that fail."""
    p99: str = f"histogram_quantile(0.99, sum by (le) (rate(http_request_duration_seconds_bucket{{{_PODS}}}[5m])))"
    """The 99th percentile of latency, in seconds."""


class Workloads(Section):
    namespaces: list[ObjectName] = []
    """The namespaces whose workloads, pods and logs may be read."""
    cluster: str = ""
    """This cluster's name, as alerts give it in their `cluster` label."""
    queries: Queries = Queries()
    log_lines: int = Field(200, ge=1, le=2000)
    """How many lines are read from the end of a container's log."""
