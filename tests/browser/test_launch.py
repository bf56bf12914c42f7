import os
import subprocess
import threading

from tests.browser.driving import free_port


def test_launching_names_the_address_and_opens_it(executable, tmp_path):
    port = free_port()
    environment = os.environ | {"BROWSER": "echo opened %s"}
    command = [executable, "--port", str(port)]
    with subprocess.Popen(
        command, env=environment, cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as server:
        watchdog = threading.Timer(120, server.kill)
        watchdog.start()
        said, opened = server.stdout.readline(), server.stdout.readline()
        watchdog.cancel()
        server.terminate()

    assert said.startswith(f"Campaign Lens is at http://127.0.0.1:{port}.")
    assert opened == f"opened http://127.0.0.1:{port}\n"
