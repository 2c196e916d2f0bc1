"""cloud-init.log of a first boot: one that succeeds, and one whose swap file fills the disk."""

from logwitness.simulation.sample.logbook import Logbook

VERSION = "24.4.1-0ubuntu0~24.04.1"
PACKAGE = "/usr/lib/python3/dist-packages/cloudinit"
METADATA = "http://169.254.169.254/openstack"
NETWORK_MODULES = (
    "seed_random",
    "write_files",
    "growpart",
    "resizefs",
    "mounts",
    "set_hostname",
    "users_groups",
    "ssh",
)
CONFIG_MODULES = ("ssh_import_id", "locale", "set_passwords", "apt_configure", "timezone", "runcmd")
FINAL_MODULES = ("package_update_upgrade_install", "scripts_user", "ssh_authkey_fingerprints", "final_message")
DISK_FULL = "No space left on device"


class _Boot:
    def __init__(self, book: Logbook, file: str) -> None:
        self.book = book
        self.file = file
        self.at = 6.0

    def log(self, module: str, message: str, level: str = "DEBUG") -> None:
        self.at += self.book.random.uniform(0.002, 0.3)
        self.book.cloud_init(self.at, self.file, module, level, message)

    def clock(self) -> str:
        return self.book.time(self.at).strftime("%a, %d %b %Y %H:%M:%S +0000")

    def stage(self, name: str) -> None:
        self.log(
            "util.py", f"Cloud-init v. {VERSION} running '{name}' at {self.clock()}. Up {self.at + 2:.2f} seconds."
        )

    def start(self, stage: str, module: str) -> None:
        self.log(
            "handlers.py", f"start: {stage}/config-{module}: running config-{module} with frequency once-per-instance"
        )

    def run(self, stage: str, modules: tuple[str, ...]) -> None:
        for module in modules:
            self.start(stage, module)
            self.finish(f"{stage}/config-{module}", f"config-{module} ran successfully")

    def finish(self, event: str, message: str, result: str = "SUCCESS") -> None:
        self.log("handlers.py", f"finish: {event}: {result}: {message}")

    def find_datasource(self) -> None:
        self.stage("init-local")
        self.log(
            "handlers.py",
            "start: init-local/search-OpenStackLocal: searching for local data from DataSourceOpenStackLocal",
        )
        for document in ("meta_data.json", "user_data", "network_data.json"):
            size = self.book.random.randrange(300, 2000)
            self.log("url_helper.py", f"Read from {METADATA}/2018-08-27/{document} (200, {size}b) after 1 attempts")
        self.finish("init-local/search-OpenStackLocal", "found local data from DataSourceOpenStackLocal")
        self.log("stages.py", "Applying network configuration from ds bringup=False", "INFO")
        self.finish("init-local", "searching for local datasources")
        self.stage("init")
        deprecated = "Config key 'chpasswd.list' is deprecated in 22.3 and scheduled to be removed in 27.3."
        self.log("lifecycle.py", deprecated, "WARNING")


def write_healthy_boot(book: Logbook, file: str) -> None:
    boot = _Boot(book, file)
    boot.find_datasource()
    boot.run("init-network", NETWORK_MODULES)
    boot.finish("init-network", "searching for network datasources")
    for name, modules in (("config", CONFIG_MODULES), ("final", FINAL_MODULES)):
        boot.stage(f"modules:{name}")
        boot.run(f"modules-{name}", modules)
        boot.log("main.py", f"Ran {len(modules)} modules with 0 failures")
        boot.finish(f"modules-{name}", f"running modules for {name}")
    source = "Datasource DataSourceOpenStackLocal [net,ver=2]"
    boot.log("util.py", f"Cloud-init v. {VERSION} finished at {boot.clock()}. {source}.  Up {boot.at + 2:.2f} seconds")


def write_failed_boot(book: Logbook, file: str) -> None:
    """The user data asks for more swap than the disk holds. The config and final stages never start."""
    boot = _Boot(book, file)
    boot.find_datasource()
    boot.run("init-network", NETWORK_MODULES[: NETWORK_MODULES.index("mounts")])
    boot.start("init-network", "mounts")
    boot.log("cc_mounts.py", "Creating swapfile in '/swap.img' on fstype 'ext4' using 'fallocate'")
    boot.at += 4
    failure = "Failed to create swapfile '/swap.img' of size 16384MB via fallocate: fallocate: fallocate failed"
    boot.log("cc_mounts.py", f"{failure}: {DISK_FULL}", "WARNING")
    boot.finish("init-network/config-mounts", "running config-mounts with frequency once-per-instance", "FAIL")
    traceback = (
        "failed stage init",
        "Traceback (most recent call last):",
        f'  File "{PACKAGE}/cmd/main.py", line 922, in status_wrapper',
        "    ret = functor(name, args)",
        f'  File "{PACKAGE}/util.py", line 2355, in write_file',
        "    fh.flush()",
        f"OSError: [Errno 28] {DISK_FULL}",
    )
    boot.log("main.py", "\n".join(traceback), "ERROR")
    boot.finish("init-network", "searching for network datasources", "FAIL")
