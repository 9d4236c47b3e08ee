"""Debian's Firefox, which Playwright cannot drive, through its own Marionette protocol."""

import json
import socket
from contextlib import contextmanager

from tests.support import free_port, started


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def firefox(program, profile, language):
    """Gives a function that sends a WebDriver command and returns its value."""
    port = free_port()
    preferences = {"marionette.port": port, "intl.accept_languages": language}
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(list(pair))[1:-1]});\n" for pair in preferences.items())
    )
    command = program, "--headless", "--marionette", "--no-remote", "--profile", profile
    with (
        started(profile, *command, ready=lambda: _listening(port)),
        socket.create_connection(("127.0.0.1", port), timeout=120) as connection,
        connection.makefile("rb") as replies,
    ):

        def receive():
            return json.loads(replies.read(int(b"".join(iter(lambda: replies.read(1) or b":", b":")))))

        def send(name, **arguments):
            message = json.dumps([0, 0, f"WebDriver:{name}", arguments]).encode()
            connection.sendall(b"%d:%s" % (len(message), message))
            *_, error, result = receive()
            assert not error, error
            return result.get("value")

        receive()  # the greeting
        send("NewSession")
        yield send
