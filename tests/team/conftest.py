import os

import pytest
from support.team import Member, lab_study, store_with_frames


@pytest.fixture
def member(tmp_path):
    """Someone with a study of their own, and a store without videos."""
    store = store_with_frames(tmp_path / "store")
    return Member(lab_study(tmp_path / "study"), store, tmp_path / "made.log")


@pytest.fixture
def s3(tmp_path):
    """The environment that leads to an S3-compatible server on loopback, with the bucket `lab`."""
    import httpx
    from moto.server import ThreadedMotoServer

    (tmp_path / "aws").write_text("[default]\n")
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    try:
        endpoint = "http://{}:{}".format(*server.get_host_and_port())
        httpx.put(f"{endpoint}/lab", trust_env=False).raise_for_status()
        yield {
            "S3_ENDPOINT": endpoint,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(tmp_path / "aws"),
            "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws"),
            "no_proxy": ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])),
        }
    finally:
        server.stop()
