"""SQL for the numbers in a payment's text, by which it may be tied to another."""


def digits_sql(written: str) -> str:
    """What is left of a number however it is written: INV-06104 is also 6104."""
    return rf"ltrim(regexp_replace({written}, '\D+', '', 'g'), '0')"


def long_numbers_sql(text: str) -> str:
    """A list of the runs of four digits or more, less the years, which tie nothing together."""
    return rf"""[
        number FOR number IN regexp_extract_all({text}, '\d{{4,}}')
        IF len(number) > 4 OR number NOT BETWEEN '2000' AND '2049'
    ]"""
