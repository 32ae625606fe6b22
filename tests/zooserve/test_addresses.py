import pytest

from zooserve.addresses import join_address, split_address
from zooserve.errors import InvalidInput


@pytest.mark.parametrize(
    ("text", "address"),
    [("zoo.example:8500", ("zoo.example", 8500)), ("[::1]:65535", ("::1", 65535))],
)
def test_an_address_is_read_as_it_is_written(text, address):
    assert split_address(text) == address
    assert join_address(address) == text


@pytest.mark.parametrize(
    "text", ["", "zoo", ":1", "zoo:0", "zoo:65536", "zoo:²", "http://zoo:1", "zoo:1/x", "me@zoo:1"]
)
def test_anything_else_is_refused_by_name(text):
    with pytest.raises(InvalidInput, match="--address must be HOST:PORT"):
        split_address(text, "--address")
