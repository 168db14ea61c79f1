import pytest

from gainscope.app.server.settings import Settings
from gainscope.engine import InputError


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"token": "short"}, "at least 16"),
        ({"prefix": "a b"}, "plain path"),
        ({"prefix": "/../x"}, "plain path"),
        ({"user_header": "X-User"}, "--trusted-proxy"),
        ({"trusted_proxies": ["proxy"]}, "address or a network"),
    ],
)
def test_invalid_settings_are_rejected(start_server, settings, message):
    with pytest.raises(InputError, match=message):
        start_server(**settings)


def test_shared_server_has_separate_state_directory():
    assert Settings().state_directory == Settings(host="localhost").state_directory
    assert Settings().state_directory != Settings(host="0.0.0.0").state_directory
