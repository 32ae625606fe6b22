import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_cli.protection import gather_keys
from zoo_gateway.key_file import read_keys
from zoo_gateway.settings import Key
from zooserve.errors import InvalidInput

ENTRY = '[[keys]]\nkey = "SECRET"\n'


def read(folder, text):
    (folder / "keys.toml").write_bytes(text.encode())
    return read_keys(folder / "keys.toml")


def test_a_file_saved_on_windows(tmp_path):
    text = "\ufeff" + ENTRY + '[[keys]] # ops\nkey = "b"\nrole = "admin"\nmodels = ["m"]'
    keys = read(tmp_path, text.replace("\n", "\r\n"))
    assert keys == [Key("SECRET"), Key("b", "admin", frozenset({"m"}))]
    assert "SECRET" not in repr(keys)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "expected only"),
        ("keys = []", "expected only"),
        ("SECRET", "not TOML"),
        ("[SECRET]\n[SECRET]", "not TOML .at line 2"),
        ('SECRET = "predict"', "expected only"),
        (ENTRY + 'model = ["m"]', "entry 1 is wrong"),
        (ENTRY + "models = []", "entry 1 is wrong"),
        (ENTRY + 'models = "m"', "entry 1 is wrong"),
        (ENTRY * 2 + 'role = "SECRET"', "entry 2 is wrong"),
        ('[[keys]]\nkey = ""', "key 1 must be printable"),
        ('[[keys]]\nkey = "SECRET\\n"', "key 1 must be printable"),
        pytest.param("keys = " + "[" * 10_000, "not TOML", id="deep"),
    ],
)
def test_a_doubtful_file_opens_nothing_and_is_not_quoted(tmp_path, text, complaint):
    with pytest.raises(InvalidInput, match=complaint) as caught:
        read(tmp_path, text)
    assert "SECRET" not in str(caught.value).replace(str(tmp_path), "")


@given(st.lists(st.sampled_from([ENTRY, "SECRET", "role", "models", *'=[]{}",.\n1\0'])))
def test_any_file_is_read_or_refused_without_its_words(tmp_path_factory, pieces):
    try:
        assert read(tmp_path_factory.getbasetemp(), "".join(pieces))
    except InvalidInput as error:
        assert "SECRET" not in str(error)


@pytest.mark.parametrize(("admin", "api"), [("same", "same"), (None, ""), ("naïve", None)])
def test_keys_that_cannot_work_are_refused(admin, api):
    with pytest.raises(InvalidInput):
        gather_keys(admin, api, None)
