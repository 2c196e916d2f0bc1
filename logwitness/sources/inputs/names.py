"""What a file's name and place say: which stream it is part of, and which service wrote it."""

import re
from pathlib import PurePosixPath

_COMPRESSED = re.compile(r"(?:(?<=[a-z]\d)\.\d{1,3})?\.(?:gz|bz2|xz|zst|zstd)$", re.IGNORECASE)
_DATE = r"(?:19|20)\d\d-?[01]\d-?[0-3]\d(?:[-_T.]?\d[\d:.-]*)?"
# syslog.1, messages-20250101, server.log.2025-01-01-09, app.log.old
_ROTATED_AFTER = re.compile(rf"(?:(?<!\d)\.\d{{1,4}}|\.old)?(?:[-_.]{_DATE})?$")
# app-2025-01-01.log, app.1.log; but ceph-osd.1.log is one daemon of many.
_ROTATED_BEFORE = re.compile(rf"(?:[-_.]{_DATE}|(?<!\d)(?<!osd)\.\d{{1,3}})(?=\.[a-z]+$)")
_EXTENSION = re.compile(r"(?:\.(?:log|txt|out|err|json|jsonl|ndjson|clef|csv|tsv))+$", re.IGNORECASE)

# The kubelet's two layouts, and must-gather's.
_CONTAINER = re.compile(
    r"(?:^|/)[^/_]+_[^/_]+_[0-9a-f-]{32,36}/(?P<pods>[^/]+)/\d+\.log$"
    r"|(?:^|/)[^/_]+_[^/_]+_(?P<containers>[^/]+)-[0-9a-f]{64}\.log$"
    r"|(?P<gathered>[^/]+)/(?P=gathered)/logs/(?:current|previous)(?:\.insecure)?\.log$"
)

# Projects whose packages log to PROJECT/PART.log, while the service is called PROJECT-PART.
PROJECTS = (
    r"aodh|barbican|ceilometer|cinder|designate|glance|gnocchi|heat|horizon|ironic|keystone|magnum|manila|neutron"
    r"|nova|octavia|placement|sahara|swift|trove"
)
_PROJECT = re.compile(PROJECTS)
# Names that say nothing alone: the folder names the service.
_PART = re.compile(r"(?:ssl_)?(?:access|error)(?:_log)?|server|current|std(?:out|err)|output|main|log|\d+")
_NO_SERVICE = re.compile(r"|\.+|var|tmp|.*logs?|normal|abnormal|baseline|current|incidents?")
_ALIASES = {"rabbit": "rabbitmq", "kern": "kernel", "dmesg": "kernel", "redis-server": "redis", "mysqld": "mysql"}
# Kubernetes makes the ends of pods' names from these, which spell no word.
_RANDOM = "[bcdfghjklmnpqrstvwxz2456789]"
# What a name may hold beside the service, with what is left of it.
_TRIMMINGS = (
    (r"^\d\d?_(?=[a-z])", ""),
    (r"^consoletext$", "jenkins"),
    (r"^localhost_access_log$", "tomcat"),
    (
        r"(?:[-_.](?:ssl|access|errors?|std(?:out|err)|out|err|output|slow|plain|previous|deprecation|combined|json|journal|logs?))+$",
        "",
    ),
    (rf"-(?=[a-z]*\d)(?:[0-9a-f]|{_RANDOM}){{4,10}}-(?:{_RANDOM}|[013]){{5}}$", ""),
    (rf"-(?=[a-z]*\d+[a-z]){_RANDOM}{{5}}$", ""),
    (r"(?<=[a-z])-\d{5,}$", ""),
    (r"^postgresql-(?:[\d.]+-\w+|\d\d|mon|tue|wed|thu|fri|sat|sun)$", "postgresql"),
    (r"^php[\d.]+-fpm$", "php-fpm"),
    (r"^hadoop-\w+-(\w+(?:node|manager))-.*", r"\1"),
    (r"^sssd_.*", "sssd"),
    (r"^u_ex\d{6,8}(?:_x)?$", "iis"),
)


def stream_of(place: str) -> str:
    """The place without the suffixes that rotation and compression add."""
    folder, slash, name = _COMPRESSED.sub("", place).rpartition("/")
    stable = _ROTATED_BEFORE.sub("", _ROTATED_AFTER.sub("", name, count=1))
    return folder + slash + (stable or name)


def service_of(path: str) -> str:
    """The service that a file of this name most likely belongs to."""
    stream = PurePosixPath(stream_of(path.replace("!/", "/")))
    if container := _CONTAINER.search(str(stream)):
        return container[container.lastgroup or 0]
    name = _EXTENSION.sub("", stream.name).partition("@")[0].lower() or stream.name
    folder = stream.parent.name.lower()
    if stream.name.endswith("-json.log"):  # Docker's log driver, under a container's id or a name given to the copy.
        return re.sub(r"^([0-9a-f]{12})[0-9a-f]{52}$", r"\1", name.removesuffix("-json"))
    if _PROJECT.fullmatch(folder) and not _PROJECT.match(name):
        return f"{folder}-{name}"
    if _PART.fullmatch(name) and not _NO_SERVICE.fullmatch(folder):
        return folder
    return usual_name(name)


def usual_name(name: str) -> str:
    """What people call the service of a log with this name: without its kind of log, version or pod's suffix."""
    for pattern, kept in () if _PART.fullmatch(name) else _TRIMMINGS:
        name = re.sub(pattern, kept, name) or name
    return _ALIASES.get(name, name)
