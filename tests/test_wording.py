import pytest

from core.wording import number, readable


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (12345.6, "12,346"),
        (999.6, "1,000"),
        (99.96, "100"),
        (-12.345, "-12.3"),
        (7, "7"),
        (0.5, "0.5"),
        (0.00001234, "0.0000123"),
        (-1e-17, "0"),
    ],
)
def test_a_number_has_three_digits_and_no_exponent(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("TimeOnSite", "Time On Site"),
        ("time_on_TV_page", "Time on TV page"),
        ("over_1.5", "Over 1.5"),
        ("CTR", "CTR"),
        ("größe", "Größe"),
        ("_", "_"),
    ],
)
def test_a_header_reads_as_words(header, text):
    assert readable(header) == text
