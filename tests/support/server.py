"""A project's server on a free port, in a thread of this process."""

import socket
from contextlib import contextmanager
from threading import Thread

import httpx2

from straynode.project.server.app import Server

TOKEN = "a-token-for-tests"


class Client(httpx2.Client):
    def __init__(self, port, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"}
        address = f"http://127.0.0.1:{port}"
        super().__init__(base_url=address, headers=headers, timeout=120, trust_env=False)

    def ask(self, call, /, **values):
        response = self.post(f"/api/{call}", json=values)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def serving(project):
    server = Server(project, TOKEN)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        thread = Thread(target=server.serve_on, args=[listener])
        thread.start()
        try:
            with Client(port) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
