import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from zoo_runtime.text import open_tokenizer
from zoo_runtime.text.passages import MAX_TEXT_BYTES, read_passage
from zoo_runtime.text.stems import ID_COUNT, Stems
from zoo_store.steps.text import TextStep
from zoo_training import hub
from zooserve.errors import InvalidInput

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REPOSITORIES = {
    "sentencepiece": MULTILINGUAL,
    "wordpiece": "sentence-transformers/all-MiniLM-L6-v2",
}
SCRIPTS = [
    "一只猫在睡觉。",
    "고양이가 잔다.",
    "Кошка спит.",
    "القطة نائمة",
    "बिल्ली सो रही है",
    "แมวหลับ",
]


@pytest.fixture(scope="module")
def by_name():
    return {
        name: open_tokenizer(
            TextStep(tokenizer=name),
            lambda asset, name=name: hub.fetch(REPOSITORIES[name], asset).read_bytes(),
        )
        for name in ("sentencepiece", "wordpiece", "stems")
    }


@pytest.fixture(scope="module", params=["sentencepiece", "wordpiece", "stems"])
def tokenizer(request, by_name):
    return by_name[request.param]


@pytest.fixture(params=["wordpiece", "stems"])
def english(request, by_name):
    return by_name[request.param]


def test_sentencepiece_gives_the_ids_of_the_hubs_own_tokenizer(by_name):
    reference = tokenizers.Tokenizer.from_file(hub.fetch(MULTILINGUAL, "tokenizer.json")).compile()
    for text in [*SCRIPTS, "  A naïve\tcafé, ＡＢＣ ① 😀", "one ᏣᎳᎩ word among many known ones"]:
        passage = read_passage(text.encode(), by_name["sentencepiece"], 126)
        assert passage.windows == [reference.encode(text).ids]


@pytest.mark.parametrize("text", [*SCRIPTS, "iPhone 非常好用"])
def test_an_english_tokenizer_refuses_other_scripts(english, text):
    with pytest.raises(InvalidInput, match="reads only English"):
        read_passage(text.encode(), english, None)


def test_english_may_have_accents_and_quote_a_foreign_word(english):
    assert english.encode("A naïve Café") == english.encode("a naive cafe")
    passage = read_passage("The character 猫 means cat".encode(), english, None)
    assert passage.remarks == ["has characters that this model cannot read"]


def test_a_script_that_the_multilingual_model_never_saw_is_refused(by_name):
    with pytest.raises(InvalidInput, match="100% of it is unknown"):
        read_passage("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ".encode(), by_name["sentencepiece"], None)


def test_no_two_emoji_read_alike(tokenizer):
    emoji = ["😀", "😢", "🥹", "🫠", "🫨", "🩷", "❤️", "👍", "👍🏽", "🇫🇷", "👨‍👩‍👧"]
    read = {str(read_passage(one.encode(), tokenizer, None).windows) for one in emoji}
    assert len(read - {"[]"}) == len(emoji)


def test_text_cannot_pose_as_a_special_token(tokenizer):
    ids = tokenizer.encode("[PAD] [CLS] [SEP] <pad> <s> </s>").ids
    assert not {tokenizer.padding_id, *tokenizer.opening, *tokenizer.closing} & set(ids)


@given(text=st.text(), window=st.integers(1, 9))
def test_windows_hold_every_token_once_or_the_text_is_refused(tokenizer, text, window):
    try:
        windows = read_passage(text.encode(), tokenizer, window).windows
    except InvalidInput as error:
        assert "cannot be read" in str(error)
        return
    inner = [ids[len(tokenizer.opening) : len(ids) - len(tokenizer.closing)] for ids in windows]
    assert [token for ids in inner for token in ids] == tokenizer.encode(text).ids
    assert all(0 < len(ids) <= window for ids in inner)


def test_the_length_limit_is_exact(tokenizer):
    text = b"owl " * (MAX_TEXT_BYTES // 4)
    assert read_passage(text, tokenizer, 126).windows
    with pytest.raises(InvalidInput, match="has 100,001 bytes, and the limit is 100,000"):
        read_passage(text + b"s", tokenizer, 126)


def test_stems_drop_stop_words_and_endings_but_not_negations():
    encode = Stems().encode
    assert encode("The dogs were running") == encode("a dog runs")
    assert encode("Dogs run") != encode("Dogs do not run")


def test_a_stem_counts_once_in_each_sentence():
    encode = Stems().encode
    assert len(encode("Dogs chase dogs").ids) == 2
    assert len(encode("Dogs chase. Dogs pay 3.50").ids) == 5


def test_stop_words_count_when_there_is_nothing_else():
    assert Stems().encode("It is").ids not in ([], Stems().encode("We were").ids)


@given(st.text())
def test_stem_ids_are_in_range_and_never_padding(text):
    assert all(0 < token < ID_COUNT for token in Stems().encode(text).ids)
