"""sshd and cron, logging through rsyslog. Partners log in to fetch a feed that a cron job writes."""

from lab.servers.clients import command, raw
from lab.servers.model import Aside, Fault, Service, Stack
from lab.servers.steps import background, burst, drain, edit, fill, kill, pause, restart, revert, send, stop, take_port

SSHD, CRONTAB, FEED = "/etc/ssh/sshd_config", "/etc/cron.d/feed", "/srv/feed"
SSHD_CONFIG = """ListenAddress 127.0.0.1
HostKey /srv/keys/host
UsePAM yes
MaxStartups 10
LoginGraceTime 40
KexAlgorithms curve25519-sha256
KbdInteractiveAuthentication no
"""
SYSLOG_CONFIG = """module(load="imuxsock")
$ActionFileDefaultTemplate RSYSLOG_TraditionalFileFormat
auth,authpriv.* /var/log/auth.log
*.*;auth,authpriv.none /var/log/syslog
"""
JOBS = """* * * * * partner /srv/bin/export-feed 2>&1 | logger -t export-feed
* * * * * root ls /mnt/nas 2>&1 | logger -p user.warning -t nas-check
"""
EXPORT = f"""#!/bin/sh
for round in 1 2 3 4 5 6 7 8 9 10 11 12; do
    cp /etc/services {FEED}/part.$$ && mv {FEED}/part.$$ {FEED}/prices.csv && echo "published prices.csv"
    sleep 5
done
"""
SSH = "ssh -F none -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ConnectTimeout=6"
LOGIN = f"{SSH} -o BatchMode=yes -i /srv/keys/client"
FETCH = f'{LOGIN} partner@127.0.0.1 "find {FEED}/prices.csv -newermt -20seconds | grep -q ."'
RELOAD = send("sshd", "HUP")
RELOADED = {"auth": "Received SIGHUP"}
STALE = ("the price feed is stale", "partners say the feed stopped updating")
SUSPICIOUS = ("security flagged the bastion", "odd activity alert on the jump host")


def guess(user: str, password: str, source: str) -> str:
    """A password login to the stack's own sshd, from another loopback address."""
    return f"sshpass -p {password} {SSH} -b {source} -o PubkeyAuthentication=no {user}@127.0.0.1 id"


GUESSING = "; ".join(
    f"{guess(user, 'letmein', '127.0.0.66')} & sleep 1" for user in ("root", "admin", "oracle", "ubuntu")
)
FAULTS = (
    Fault(
        "brute-force",
        "sshd",
        "intrusion",
        [background(f"for i in $(seq 6); do {GUESSING}; done"), pause(6), "grep -q 127.0.0.66 /var/log/auth.log"],
        {"auth": r"(Failed password|Invalid user|authentication failure).*127\.0\.0\.66"},
        symptom={"auth": r"127\.0\.0\.66|user unknown"},
        complaints=SUSPICIOUS,
        felt=False,
    ),
    Fault(
        "password-guessed",
        "sshd",
        "intrusion",
        [
            f"for i in 1 2 3; do for j in 1 2 3 4; do {guess('support', 'pw$i$j', '127.0.0.91')} & done; wait; done",
            guess("support", "tulip", "127.0.0.91"),
            "useradd -o -u 0 sysadm",
        ],
        {"auth": r"(Failed|Accepted) password.*127\.0\.0\.91|authentication failure.*127\.0\.0\.91"},
        symptom={"auth": r"127\.0\.0\.91|sysadm|user support"},
        complaints=SUSPICIOUS,
        felt=False,
    ),
    Fault(
        "slots-held",
        "sshd",
        "overload",
        [burst(raw(22, b"", hold=35), 2, 12, gap=0, wait=False)],
        {"auth": "(beginning|past) MaxStartups"},
    ),
    Fault(
        "home-writable",
        "sshd",
        "config",
        ["chmod 777 /home/partner"],
        {"auth": "bad ownership or modes"},
        recover=["chmod 755 /home/partner"],
        withhold=["auth"],
    ),
    Fault(
        "account-expired",
        "sshd",
        "config",
        ["chage -E 1 partner"],
        {"": "account (partner )?has expired"},
        {"auth": "changed password expiry"},
        recover=["chage -E -1 partner"],
    ),
    Fault(
        "allow-list",
        "sshd",
        "config",
        [edit(SSHD, "UsePAM", "AllowUsers support\nUsePAM"), RELOAD],
        {"auth": "User partner .*not listed in AllowUsers"},
        RELOADED,
        recover=[revert(SSHD), RELOAD],
    ),
    Fault(
        "sshd-stopped", "sshd", "dependency", [stop("sshd")], {"auth": "Received signal 15"}, recover=[restart("sshd")]
    ),
    Fault("sshd-killed", "sshd", "crash", [kill("sshd")], recover=[restart("sshd")]),
    Fault(
        "sshd-port-taken",
        "sshd",
        "config",
        [stop("sshd"), take_port(22), pause(1), restart("sshd")],
        {"auth": "Address already in use|Cannot bind any"},
    ),
    Fault(
        "feed-disk-full",
        "cron",
        "exhaustion",
        [fill(FEED), pause(10)],
        {"syslog": "No space left"},
        recover=[drain(FEED)],
        withhold=["syslog"],
        complaints=STALE,
    ),
    Fault(
        "crontab-broken",
        "cron",
        "config",
        [edit(CRONTAB, "* * * * * partner", "* * * * partner"), pause(65)],
        {"syslog": "Error: bad|Syntax error"},
        {"syslog": "RELOAD"},
        complaints=STALE,
    ),
    Fault(
        "job-not-executable",
        "cron",
        "config",
        ["chmod -x /srv/bin/export-feed", pause(65)],
        {"syslog": "export-feed: Permission denied"},
        complaints=STALE,
    ),
)

STACK = Stack(
    name="bastion",
    part="open",
    packages="openssh-server openssh-client sshpass cron rsyslog",
    hosts=("bastion", "jump-01", "sftp2"),
    volumes={FEED: "1m"},
    files={SSHD: SSHD_CONFIG, CRONTAB: JOBS, "/etc/rsyslog.conf": SYSLOG_CONFIG, "/srv/bin/export-feed": EXPORT},
    setup=[
        "mkdir /run/sshd /srv/keys; mkdir -p /var/spool/cron/crontabs; chmod +x /srv/bin/export-feed",
        "rm -f /etc/crontab /etc/update-motd.d/*; find /etc/cron.d -type f ! -name feed -delete",
        "for key in host client old; do ssh-keygen -q -t ed25519 -N '' -f /srv/keys/$key; done",
        "useradd -lm -p '*' partner && useradd -lm -p $(openssl passwd -5 tulip) support",
        f"install -D /srv/keys/client.pub /home/partner/.ssh/authorized_keys; chown partner {FEED}",
        # /dev is the machine's own, so the syslog socket needs a private copy of it.
        "mkdir /run/dev && cp -a /dev/{null,zero,urandom,random,tty,fd,stdin,stdout,stderr} /run/dev",
        "mkdir /run/dev/pts && mount -t devpts -o newinstance,ptmxmode=666 devpts /run/dev/pts",
        "ln -s pts/ptmx /run/dev/ptmx && mount --rbind /run/dev /dev",
    ],
    services=[
        Service("rsyslog", "rsyslogd -n", then=["until [ -S /dev/log ]; do sleep 0.2; done"]),
        Service(
            "cron",
            "cron -f",
            then=[background("setpriv --reuid partner /srv/bin/export-feed 2>&1 | logger -t export-feed")],
        ),
        Service("sshd", "/usr/sbin/sshd -D", 22),
    ],
    logs={"auth.log": "sshd", "syslog": "cron"},
    requests=[command("fetch prices.csv over ssh", FETCH)],
    requests_per_second=0.3,
    nuisances=[raw(22, b"")],
    noise={
        "": r"kex_exchange_identification: (Connection closed|read)|(closed|reset) by 127.0.0.1 port"
        "|STAT FAILED|nas-check:|pam_env"
    },
    symptom={"auth": r"partner.*preauth|fatal|drop connection|Timeout before", "syslog": "Authentication failure"},
    recovery={"auth": "Server listening|exited MaxStartups"},
    faults=FAULTS,
    decoys=[
        Aside(
            "retired-account", [f"for i in 1 2 3; do {LOGIN} jenkins@127.0.0.1 true; done; true"], {"auth": "jenkins"}
        ),
        Aside(
            "http-to-ssh",
            [burst(raw(22, b"GET / HTTP/1.1\r\n\r\n"), 5)],
            {"auth": "invalid protocol identifier|banner exchange.*invalid format"},
        ),
        Aside(
            "backup-fails",
            ["tar -cf /mnt/tape/weekly.tar /home 2>&1 | logger -p user.err -t weekly-backup"],
            {"syslog": "weekly-backup"},
            failure=True,
        ),
    ],
    changes=[
        Aside("reopen-logs", [send("rsyslog", "HUP")], {"syslog": "HUPed"}),
        Aside("add-user", ["useradd -lm dana"], {"auth": "dana"}),
    ],
    aliases={"sshd": "ssh auth", "cron": "cron syslog export feed"},
    subjects=("the bastion", "the partner feed box"),
    complaints=("partners can't ssh in", "the feed download fails", "logins to the jump host fail"),
    stretch=1.6,
    calm_takes=3,
)
