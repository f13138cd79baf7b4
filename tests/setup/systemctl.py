#!/usr/bin/python3 -IS
"""Stands in for systemctl and journalctl, and records each order.

It really runs a unit's program, as the unit's user, with its variables and a copy of its credentials.
Like systemd, it sees a changed drop-in only after daemon-reload.
"""
import glob
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time

OWN = "/run/systemd/system"
UNITS = "/etc/systemd/system"


def read(path, otherwise=""):
    if not os.path.exists(path):
        return otherwise
    with open(path) as file:
        return file.read()


def write(path, text, mode="w"):
    with open(path, mode) as file:
        file.write(text)


def cat(unit):
    paths = [f"{UNITS}/{unit}"] + sorted(glob.glob(f"{UNITS}/{unit}.d/*.conf"))
    return "\n".join(f"# {os.path.realpath(path)}\n{read(path)}" for path in paths)


def settings(unit, name):
    lines = read(f"{OWN}/{unit}.loaded").splitlines()
    return [line.split("=", 1)[1] for line in lines if line.startswith(name + "=")]


def facts(unit):
    known = json.loads(read(f"{OWN}/{unit}.json", '{"state": "inactive", "pid": 0, "started": 0}'))
    if known["state"] == "active" and not os.path.exists(f"/proc/{known['pid']}/exe"):
        known["state"] = "failed"
    return known


def stop(unit):
    known = facts(unit)
    if known["state"] == "active":
        os.kill(known["pid"], signal.SIGTERM)
    while facts(unit)["state"] == "active":
        time.sleep(0.01)
    write(f"{OWN}/{unit}.json", json.dumps({**known, "state": "inactive"}))


def private_folder(path, user):
    os.makedirs(path, exist_ok=True)
    os.chmod(path, 0o700)
    shutil.chown(path, user)
    return path


def environment(unit, user):
    env = dict(word.split("=", 1) for line in settings(unit, "Environment") for word in shlex.split(line))
    env = {name: value.replace("%t", "/run") for name, value in env.items()}
    for path in settings(unit, "EnvironmentFile"):
        env.update(line.split("=", 1) for line in read(path.lstrip("-")).splitlines() if "=" in line)
    for name in settings(unit, "RuntimeDirectory"):
        shutil.rmtree(f"/run/{name}", ignore_errors=True)
        private_folder(f"/run/{name}", user)
    for name in settings(unit, "StateDirectory"):
        env["STATE_DIRECTORY"] = private_folder(f"/var/lib/{name}", user)
    shutil.rmtree(f"/run/credentials/{unit}", ignore_errors=True)
    for name, source in dict(line.split(":") for line in settings(unit, "LoadCredential")).items():
        env["CREDENTIALS_DIRECTORY"] = private_folder(f"/run/credentials/{unit}", user)
        shutil.chown(shutil.copy(source, f"/run/credentials/{unit}/{name}"), user)
    return env


def restart(unit):
    stop(unit)
    user = settings(unit, "User")[0]
    address = f"outbox-notify-{os.getpid()}"
    notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    notices.bind("\0" + address)
    notices.settimeout(0.05)
    started = time.monotonic_ns() // 1000
    with open(f"{OWN}/{unit}.log", "w") as log:
        child = subprocess.Popen(
            shlex.split(settings(unit, "ExecStart")[0]), user=user, group=user, extra_groups=[], cwd="/",
            env={**environment(unit, user), "NOTIFY_SOCKET": "@" + address}, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    write(f"{OWN}/{unit}.json", json.dumps({"state": "active", "pid": child.pid, "started": started}))
    while child.poll() is None:
        try:
            if b"READY=1" in notices.recv(4096):
                return
        except socket.timeout:
            pass
    sys.exit(f"Job for {unit} failed.")


def show(unit):
    known = facts(unit)
    print("LoadState=" + ("loaded" if os.path.exists(f"{UNITS}/{unit}") else "not-found"))
    print("UnitFileState=" + read(f"{OWN}/{unit}.enabled", "disabled"))
    print(f"ActiveState={known['state']}\nStatusText=\nExecMainStartTimestampMonotonic={known['started']}")


def main(verb, *words):
    if verb not in ("show", "cat"):
        write(f"{OWN}/orders", " ".join((verb, *words)) + "\n", "a")
    if verb == "link":
        for path in words:
            os.symlink(path, f"{UNITS}/{os.path.basename(path)}")
    elif verb == "daemon-reload":
        for path in glob.glob(f"{UNITS}/outbox*.service"):
            write(f"{OWN}/{os.path.basename(path)}.loaded", cat(os.path.basename(path)))
    elif verb == "enable":
        write(f"{OWN}/{words[0]}.enabled", "enabled")
    elif verb == "cat":
        print(cat(words[0]), end="")
    else:
        {"show": show, "stop": stop, "restart": restart}[verb](words[0])


if sys.argv[0].endswith("journalctl"):
    print(*read(f"{OWN}/{sys.argv[-1].split('=')[1]}.log").splitlines()[-1:])
else:
    main(*sys.argv[1:])
