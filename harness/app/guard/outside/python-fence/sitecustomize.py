"""Python's side of node-fence.cjs, loaded through PYTHONPATH. Drivers built on libpq do not pass these sockets."""
import importlib.machinery
import importlib.util
import json
import os
import re
import socket
import sys
import weakref

SETTINGS = json.loads(os.environ.get("GAUNTLET_FENCE", "{}"))
STORES = SETTINGS.get("stores", [])
NETWORK = json.loads(os.environ.get("GAUNTLET_NETWORK", "null"))
LOOPBACK = re.compile(r"^((.+\.)?localhost|(::ffff:)?127(\.\d+){3}|::1?|0\.0\.0\.0)$", re.I)
GREETING_BYTES = 256


def is_among(addresses, host, port):
    def is_same_host(other):
        return other == host or bool(LOOPBACK.match(other) and LOOPBACK.match(host))

    return any(other["port"] == port and is_same_host(other["host"]) for other in addresses)


def pin_variables():
    kind = type(os.environ)
    assign = kind.__setitem__
    ports = [":%d" % address["port"] for store in STORES for address in store["inside"]]

    def assign_unless_pinned(environ, name, value):
        if name not in SETTINGS["pinned"] or name not in environ or any(port in str(value) for port in ports):
            assign(environ, name, value)

    kind.__setitem__ = assign_unless_pinned


def block(store, host, port):
    message = "%s %s at %s:%s" % (SETTINGS["notice"], store["name"], host, port)
    print(message, file=sys.stderr, flush=True)
    raise PermissionError(message)


def fence_sockets():
    silent = weakref.WeakKeyDictionary()

    def check_address(connection, address):
        if isinstance(address, tuple):
            host, port = str(address[0]), address[1]
        else:
            host = os.fsdecode(address)
            port = int(re.search(r"\d*$", host).group() or 0)
        strangers = [store for store in STORES if not is_among(store["inside"], host, port)]
        for store in strangers:
            if port == store["usualPort"] or is_among(store["outside"], host, port):
                block(store, host, port)
        silent[connection] = (host, port, strangers)

    def check_greeting(connection, data):
        host, port, strangers = silent.get(connection, (None, None, []))
        for store in strangers:
            if re.search(store["greeting"], bytes(data[:GREETING_BYTES]).hex()):
                block(store, host, port)
        silent.pop(connection, None)

    def guard(name, check):
        original = getattr(socket.socket, name)

        def guarded(connection, first, *rest):
            check(connection, first)
            return original(connection, first, *rest)

        setattr(socket.socket, name, guarded)

    for name in ("connect", "connect_ex"):
        guard(name, check_address)
    for name in ("send", "sendall"):
        guard(name, check_greeting)


def close_network():
    """Python looks a name up and then connects by address, so the addresses of open hosts are remembered."""
    open_hosts = set(NETWORK["open"])
    look_up = socket.getaddrinfo

    def check(host, port):
        host = os.fsdecode(host or "localhost").lower()
        if host not in open_hosts and not LOOPBACK.match(host):
            message = "%s %s:%s" % (NETWORK["notice"], host, port)
            print(message, file=sys.stderr, flush=True)
            raise PermissionError(message)

    def look_up_if_open(host, port, *rest, **options):
        # A program may ask for its own name, with no port, and mean to connect nowhere.
        if not port and host == socket.gethostname():
            return look_up(host, port, *rest, **options)
        check(host, port)
        found = look_up(host, port, *rest, **options)
        open_hosts.update(address[4][0] for address in found)
        return found

    def guard(name):
        original = getattr(socket.socket, name)

        def guarded(connection, address):
            if isinstance(address, tuple) and connection.type == socket.SOCK_STREAM:
                check(address[0], address[1])
            return original(connection, address)

        setattr(socket.socket, name, guarded)

    socket.getaddrinfo = look_up_if_open
    guard("connect")
    guard("connect_ex")


def load_hidden_sitecustomize():
    """This file comes first on the path, so it runs the one that Python would have found."""
    here = os.path.dirname(os.path.abspath(__file__))
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [p for p in sys.path if os.path.abspath(p) != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if SETTINGS.get("pinned"):
    pin_variables()
if NETWORK:
    close_network()
if STORES:
    fence_sockets()
load_hidden_sitecustomize()
