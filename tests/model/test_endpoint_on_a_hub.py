import os
import sys

import openai
import pytest

from course.model.endpoint.server import serve_in_background


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whose a connection is.")
def test_without_a_key_it_answers_only_its_own_account_on_a_hub(model, monkeypatch):
    server, own = serve_in_background(model, key=None), os.getuid()
    with openai.OpenAI(base_url=server.base_url, api_key="unused") as client:
        monkeypatch.setenv("JUPYTERHUB_USER", "ada")
        assert client.models.list().data
        monkeypatch.setattr(os, "getuid", lambda: own + 1)
        with pytest.raises(openai.PermissionDeniedError, match="only the account that started it"):
            client.models.list()
        monkeypatch.delenv("JUPYTERHUB_USER")
        assert client.models.list().data
    server.stop()
