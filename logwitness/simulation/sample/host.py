"""The controller's syslog and auth.log on any morning: a boot, timers, an operator, and SSH scanners."""

from logwitness.simulation.sample.logbook import Logbook

KERNEL_BOOT = (
    "Linux version 6.8.0-55-generic (buildd@lcy02-amd64-095) #57-Ubuntu SMP PREEMPT_DYNAMIC",
    "Command line: BOOT_IMAGE=/vmlinuz-6.8.0-55-generic root=LABEL=cloudimg-rootfs ro console=ttyS0",
    "Memory: 16303412K/16776684K available (22528K kernel code, 4443K rwdata, 473012K reserved)",
    "acpi PNP0A03:00: fail to add MMCONFIG information, can't access extended configuration space under this bridge",
    "EXT4-fs (vda1): mounted filesystem with ordered data mode. Quota mode: none.",
    "openvswitch: Open vSwitch switching datapath",
)
UNITS = (
    "ssh.service - OpenBSD Secure Shell server",
    "chrony.service - chrony, an NTP client/server",
    "mariadb.service - MariaDB 10.11.8 database server",
    "rabbitmq-server.service - RabbitMQ Messaging Server",
    "neutron-server.service - OpenStack Neutron Server",
    "nova-api.service - OpenStack Compute API",
    "nova-conductor.service - OpenStack Compute Conductor",
    "nova-compute.service - OpenStack Compute",
)
GUESSED_USERS = ("admin", "oracle", "test", "git", "postgres", "pi")


def write(book: Logbook) -> None:
    _boot(book)
    _timers(book)
    _logins(book)


def _boot(book: Logbook) -> None:
    for at, message in zip(book.every(1, first=0), KERNEL_BOOT, strict=False):
        book.kernel(at, message)
    for at, unit in zip(book.every(3, first=22), UNITS, strict=False):
        book.syslog(at, "systemd[1]", f"Starting {unit}...")
        book.syslog(at + 1.9, "systemd[1]", f"Started {unit}.")
    book.syslog(31.4, "chronyd[912]", "Selected source 192.0.2.1 (ntp.example.com)")
    book.syslog(47.2, "systemd[1]", "Reached target multi-user.target - Multi-User System.")


def _timers(book: Logbook) -> None:
    collector = "sysstat-collect.service - system activity accounting tool"
    for at in book.every(300, first=60):
        book.syslog(at, "systemd[1]", f"Starting {collector}...")
        book.syslog(at + 0.02, "systemd[1]", "sysstat-collect.service: Deactivated successfully.")
        book.syslog(at + 0.03, "systemd[1]", f"Finished {collector}.")
    for at in book.every(300, first=300):
        cron = f"CRON[{3000 + int(at)}]"
        opened = "pam_unix(cron:session): session opened for user root(uid=0) by root(uid=0)"
        book.syslog(at, cron, opened, "auth.log")
        book.syslog(at + 0.01, cron, "(root) CMD (command -v debian-sa1 > /dev/null && debian-sa1 1 1)")
        book.syslog(at + 0.04, cron, "pam_unix(cron:session): session closed for user root", "auth.log")
    for at in book.every(120, first=75):
        book.syslog(at, "multipathd[488]", "vda: failed to get udev uid: No data available")


def _logins(book: Logbook) -> None:
    for at in book.every(70, first=55):
        sshd = f"sshd[{3001 + int(at)}]"
        user = book.random.choice(GUESSED_USERS)
        peer = f"203.0.113.{book.random.randrange(2, 250)} port {book.port()}"
        book.syslog(at, sshd, f"Invalid user {user} from {peer}", "auth.log")
        book.syslog(at + 1.8, sshd, f"Failed password for invalid user {user} from {peer} ssh2", "auth.log")
        book.syslog(at + 2.4, sshd, f"Connection closed by invalid user {user} {peer} [preauth]", "auth.log")
    for at in book.every(900, first=200):
        sshd = f"sshd[{3002 + int(at)}]"
        book.syslog(at, sshd, f"Accepted publickey for ops from 198.51.100.20 port {book.port()} ssh2", "auth.log")
        opened = "pam_unix(sshd:session): session opened for user ops(uid=1000) by ops(uid=0)"
        book.syslog(at + 0.01, sshd, opened, "auth.log")
        book.syslog(at + 41, sshd, "pam_unix(sshd:session): session closed for user ops", "auth.log")
