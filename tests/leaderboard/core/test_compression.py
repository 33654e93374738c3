import gzip

import pytest

from tests.factories import make_phase

GZIP = {"Accept-Encoding": "gzip"}


@pytest.mark.parametrize(
    "path", ["/scores/", "/api/v1/openapi.json", "/static/core/site.css", "/camp/sentence/test/"]
)
def test_text_is_compressed_for_clients_that_ask(db, client, path):
    make_phase()
    plain, packed = client.get(path), client.get(path, headers=GZIP)
    assert (plain.get("Content-Encoding"), packed["Content-Encoding"]) == (None, "gzip")
    assert gzip.decompress(packed.getvalue()) == plain.getvalue()


def test_a_part_of_a_file_is_sent_as_it_is(client):
    reply = client.get("/static/core/site.css", headers=GZIP | {"Range": "bytes=0-499"})
    assert (reply.status_code, len(reply.getvalue())) == (206, 500)
