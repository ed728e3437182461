"""Whisper's output against references that write the same speech in another way."""

from pathlib import Path

import pytest

from speechada.asr.units import Units
from speechada.corpora.utterance import Utterance
from speechada.scoring.errors import score
from speechada.text.chinese import script_of
from speechada.text.numbers import spelled_like

pytest.importorskip("unicode_rbnf")


def errors(language, written, reference, **more):
    units = Units("characters", "WER", folds=True, numbers=language, **more).for_scoring([reference])
    utterance = Utterance("u", Path(), "s", 1.0, words=reference)
    return score({"u": units.reference(utterance)}, {"u": units.scored(written, utterance)}).errors


def cases(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


RIGHT = cases("""
en | Prices rose 50%.          | prices rose fifty percent
en | 50 % of us                | fifty per cent of us
en | It costs $5.              | it costs five dollars
en | $5.50 or £1               | five dollars and fifty cents or a pound
en | $2.5 million, €3          | two and a half million dollars three euros
en | $0.99 or $19.99           | ninety nine cents or nineteen ninety nine
en | 3.5 or 0.05               | three point five or point oh five
en | 25 cats, 25-year-old      | twenty-five cats twenty five year old
en | 6233 and 007              | six two three three and double oh seven
en | In 1990, 1905 and 2005    | in nineteen ninety nineteen oh five and two thousand and five
en | the 1980s and '90s        | the nineteen eighties and nineties
en | 1,200 or 1,200            | twelve hundred or one thousand two hundred
en | 1,000,000 and 105         | a million and a hundred and five
en | a 100 or the 100          | a hundred or the one hundred
en | 1,2,3                     | one two three
en | the 3rd, on May 21        | the third on may twenty first
en | 3:30 p.m., 9:05 or 10:00  | three thirty p m nine oh five or ten o'clock
en | at 7:45                   | at a quarter to eight
en | -5°C, 5-10 km             | minus five degrees celsius five to ten kilometres
en | 1/2, 3/4 or 2½            | a half three quarters or two and a half
en | MP3 and COVID-19          | m p three and covid nineteen
en | 5 and 5                   | five and 5
en | fifty percent, 5 dollars  | 50% $5
en | 20000 or 50%              | 20,000 or 50 %
en | one of one                | one of 1
en | $5-10, $5k or $2m         | five to ten dollars five thousand dollars or two million dollars
en | No. 5: .5 + 3 = 3.5       | number five point five plus three equals three point five
fr | d'1 an                    | d'un an
vi | 50%                       | năm mươi phần trăm
de | 20.000 Leute, 3,5 %       | zwanzigtausend Leute drei Komma fünf Prozent
de | am 3. Mai 1990            | am dritten Mai neunzehnhundertneunzig
de | 105 € um 14:30 Uhr        | hundertfünf Euro um vierzehn Uhr dreißig
de | 1 Frau, 25-jährig         | eine Frau fünfundzwanzigjährig
de | 1.234,50 €                | eintausendzweihundertvierunddreißig Euro fünfzig
fr | 20 000 personnes, 21 %    | vingt mille personnes vingt et un pour cent
fr | le 1er à 15h30, 3,25      | le premier à quinze heures trente trois virgule vingt-cinq
fr | 70 ou 70 $                | septante ou soixante-dix dollars
es | 21 años, 50%, el 1.º      | veintiún años cincuenta por ciento el primero
pt | R$ 200 e 2 casas          | duzentos reais e duas casas
it | 1.500 € e 10%             | millecinquecento euro e dieci per cento
nl | de 2e, 25%                | de tweede vijfentwintig procent
ru | в 1990 году, о 50%        | в тысяча девятьсот девяностом году о пятидесяти процентах
ru | 5-го за 100 ₽             | пятого за сто рублей
pl | 22 zł                     | dwadzieścia dwa złote
tr | %50, 1990'da              | yüzde elli bin dokuz yüz doksanda
ar | ٢٥ كتابا                  | خمسة وعشرون كتابا
hi | २५ लोग                    | पच्चीस लोग
sw | watu 25                   | watu ishirini na tano
ja | 鉛筆が25本あります          | 鉛筆が二十五本あります
ja | ５０％で3.5です、1万5000円   | 五十パーセントで三点五です一万五千円
zh | 2005年有2个，50%           | 二零零五年有两个百分之五十
zh | 20000人3:30到              | 兩萬人三點半到
zh | 二十五本                   | 25本
ko | 25명이 3월에               | 스물다섯 명이 삼월에
th | มี25คน                     | มียี่สิบห้าคน
""")
WRONG = cases("""
en | 15%        | fifty percent                 | 1
en | $6         | five dollars                  | 1
en | £5         | five dollars                  | 1
en | 5          | five percent                  | 1
en | 5%         | five                          | 1
en | 35         | three point five              | 1
en | 3.5        | 35                            | 1
en | 3.05       | three point five              | 1
en | 1.500      | one thousand five hundred     | 1
en | 6234       | six two three three           | 1
en | 205        | twenty five                   | 2
en | 2nd        | two                           | 1
en | the 2 time | the second time               | 1
en | -5         | five                          | 1
en | 26 cats    | 25 cats                       | 1
en | sixty      | 16                            | 1
en | 3:15       | three fifty                   | 1
de | 2.000      | zwanzigtausend                | 1
de | 20,000     | zwanzigtausend                | 5
fr | 420        | quatre-vingts                 | 3
ja | 26本       | 二十五本                       | 1
zh | 2005年     | 二五年                         | 2
""")


@pytest.mark.parametrize(("language", "written", "reference"), RIGHT)
def test_a_right_number_is_no_error(language, written, reference):
    assert errors(language, written, reference) == 0


@pytest.mark.parametrize(("language", "written", "reference", "count"), WRONG)
def test_a_wrong_number_is_an_error(language, written, reference, count):
    assert errors(language, written, reference) == int(count)


@pytest.mark.parametrize("language", ["am", "cy", "tg", "te", "ar", "vi", "yo", "haw", "und"])
def test_any_digits_are_scored_in_any_language(language):
    written = f"0 1234567 999999999999999 {'9' * 5000} 1.{'3' * 5000} 1/0 $0.00 ²"
    assert errors(language, written, "word") >= 8


def test_digits_stay_in_a_language_whose_numbers_are_unknown():
    assert spelled_like("25", "ogún", "yo") == "25"


def test_lines_stay_apart():
    assert spelled_like("20\n000 25\nfive", "twenty\nfive", "en").count("\n") == 2


SIMPLIFIED, TRADITIONAL = "我们在里面看着头发", "我們在裡面看著頭髮"


def test_the_other_chinese_script_is_no_error_and_another_character_is():
    assert errors("zh", TRADITIONAL, SIMPLIFIED) == errors("zh", SIMPLIFIED, TRADITIONAL) == 0
    assert errors("zh", TRADITIONAL.replace("頭", "投"), SIMPLIFIED) == 1
    assert errors("ja", "機", "机") == 1


@pytest.mark.parametrize(
    ("transcript", "written"),
    [
        (SIMPLIFIED, TRADITIONAL),
        (TRADITIONAL, SIMPLIFIED),
        ("我們在裏面看着", "我们在里面看着"),
        ("台灣", "台灣"),
    ],
)
def test_the_output_has_the_script_of_the_transcripts(transcript, written):
    assert Units("characters", "CER", script=script_of([transcript])).text(written) == transcript


@pytest.mark.parametrize("text", ["hello", "国の学校に行く", "你好", SIMPLIFIED + TRADITIONAL])
def test_no_script_is_chosen_for_transcripts_that_show_none(text):
    assert script_of([text]) is None
