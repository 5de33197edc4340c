import pyarrow as pa

from pdq_assets.columnar.tokens import spell, tokenise


def test_texts_are_cut_into_words_and_numbers():
    texts = ["INV-0042/b, 5%€", "", " -- ", "柴油Café"]
    tokens = tokenise(texts)
    places = zip(tokens.text, tokens.start, tokens.start + tokens.length, strict=True)
    written = [texts[text][start:end] for text, start, end in places]
    assert written == ["INV", "0042", "b", "5", "柴", "油", "Café"]
    text, spelt = spell(pa.array(texts))
    assert spelt.to_pylist() == ["INV", "0042", "b", "5", "%", "€", "柴", "油", "Café"]
    assert text.tolist() == [0] * 6 + [3] * 3


def test_case_accents_scripts_and_leading_zeros_make_no_difference():
    one, other = (tokenise([text]).value.tolist() for text in ("Café 042 TOP", "CAFE ٤٢ ТОР"))
    assert one == other
    assert len(set(one)) == 3
