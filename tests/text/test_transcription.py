"""Transcription of text to tokens."""

import contextlib
import csv
import unicodedata
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.running_text import merge_vowels
from vtshape.errors import VtshapeError
from vtshape.phonetics.phone_set import FRENCH_TOKENS
from vtshape.text.letter_to_sound import predict_pronunciation
from vtshape.text.pronunciation import pronounce_word
from vtshape.text.transcription import phonemize

TEXT_FRAGMENTS = [*"10,.-/:h€°eXIM'm²[]()u·~yéœw \n", "21", "000", "ɔ̃", "L1:", "t-"]
TEXT_FRAGMENTS += ["les ", "ils ", "ent", "th", "ing", "nous ", "tions", "plus ", "tous ", "est ", "fils "]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # single words
        ("Bonjour", "b o~ Z u R"),
        ("rythme", "R i t m"),
        ("parking", "p a R k i N"),
        ("jury", "Z y R i"),
        ("nuit", "n H i"),
        ("cruel", "k R y E l"),
        ("agneau", "a J o"),
        ("oublier", "u b l i j e"),
        ("politique", "p O l i t i k"),
        ("chose", "S o z"),
        ("peuple", "p 9 p l"),
        ("huitième", "H i t j E m"),
        ("jouent", "Z u"),
        ("SNCF", "E s E n s e E f"),
        ("l'OTAN", "l O t a~"),
        ("IL EST LÀ", "i l E l a"),
        # liaison
        ("les amis", "l e z a m i"),
        ("les héros", "l e e R o"),
        ("les hommes", "l e z O m"),
        ("les autres arrivent", "l e z o t R a R i v"),
        ("un gros accident", "9~ g R o z a k s i d a~"),
        ("un as", "9~ n a s"),
        ("les onze", "l e o~ z"),
        ("les, amis", "l e a m i"),
        ("et alors", "e a l O R"),
        ("un bon ami", "9~ b O n a m i"),
        ("un grand arbre", "9~ g R a~ t a R b R"),
        ("un chat énorme", "9~ S a e n O R m"),
        ("sont-ils arrivés", "s o~ t i l a R i v e"),
        ("vas-y", "v a z i"),
        ("un e-mail", "9~ n i m E l"),
        ("a-t-il", "a t i l"),
        ("21 ans", "v e~ t e 9~ n a~"),
        ("dix, dix ans, dix jours", "d i s d i z a~ d i Z u R"),
        ("22, 82", "v e~ t d 2 k a t R @ v e~ d 2"),
        ("neuf heures", "n 9 v 9 R"),
        # schwa
        ("je le demande", "Z @ l @ d @ m a~ d"),
        ("samedi", "s a m d i"),
        ("obtenir", "O p t @ n i R"),
        ("quatre fois", "k a t R @ f w a"),
        ("quatre amis", "k a t R a m i"),
        ("qu'est-ce que", "k E s k @"),
        ("n'est-ce pas", "n E s p a"),
        # homographs
        ("le Christ, av. J.-C.", "l @ k R i s t a v a~ Z e z y k R i"),
        ("il est à l'est", "i l E t a l E s t"),
        ("le président, ils président", "l @ p R e z i d a~ i l p R e z i d"),
        ("le testament, ils le lisent", "l @ t E s t a m a~ i l l @ l i z"),
        ("les poules couvent", "l e p u l k u v"),
        ("nous portions des portions", "n u p O R t j o~ d e p O R s j o~"),
        ("tous les jours, tous", "t u l e Z u R t u s"),
        ("j'en veux plus, je n'en veux plus", "Z a~ v 2 p l y s Z @ n a~ v 2 p l y"),
        ("il pleut plus, il gagne plus", "i l p l 2 p l y i l g a J p l y s"),
        ("Y a-t-il un y ?", "i a t i l 9~ i g R E k"),
        ("portions, excellent", "p O R s j o~ E k s E l a~"),
        ("ils sont très content", "i l s o~ t R E k o~ t a~"),
        ("de faux amis", "d @ f o z a m i"),
        ("puis-je", "p H i Z"),
        ("un jet d'eau", "9~ Z E d o"),
        ("jean porte un jean", "Z a~ p O R t 9~ d Z i n"),
        # lexicon entries that Lexique has wrong or lacks
        ("tu t'habilles", "t y t a b i j"),
        ("tu figes", "t y f i Z"),
        ("petits-enfants", "p @ t i z a~ f a~"),
        # words that are in no list
        ("autosigné", "o t O s i J e"),
        ("un zappeur et un trigoler", "9~ z a p 9 R e 9~ t R i g O l 9 R"),
        ("pfff, mmm", "p f m"),
        ("McDo", "m a k d o"),
        ("Besnier", "b E n j e"),
        ("Bellesse", "b E l E s"),
        ("Boisvert", "b w a v E R"),
        ("Ramirez", "R a m i R E z"),
        # numbers
        ("21e", "v e~ t e y n j E m"),
        ("H2O", "a S d 2 o"),
        ("les deux autres", "l e d 2 z o t R"),
        ("la page huit manque", "l a p a Z H i t m a~ k"),
    ],
)
def test_phonemize_gives_standard_french(text, expected):
    assert phonemize(text) == expected.split()


def test_phonemize_matches_reference_cases(cases_directory):
    with (cases_directory / "text.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    actual = {row["text"]: merge_vowels("".join(phonemize(row["text"]))) for row in rows}
    assert actual == {row["text"]: merge_vowels(row["expected"].replace(" ", "")) for row in rows}
    assert len(rows) == 32


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CEA", "se@a"),
        ("RATP", "ERatepe"),
        ("CPAM", "sepeaEm"),
        ("un ADN", "9~nadeEn"),
        ("les ONGs", "lezoEnZe"),
        ("l'Insee", "linse"),
        ("la CAF", "lakaf"),
        ("le CAP", "l@seape"),
        ("SOFRES", "sOfREs"),
        ("c'est TRÈS beau", "sEtREbo"),
        ("le chromosome Y", "l@kROmozomigREk"),
    ],
)
def test_phonemize_spells_or_reads_acronyms(text, expected):
    assert "".join(phonemize(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/u/", "u"),
        ("[u]", "u"),
        ("/y/, /ø/ et /ɔ̃/", "y2eo~"),
        ("le son /u/ de loup", "l@so~ud@lu"),
        ("un /i/", "9~i"),
        ("/b o~ Z u R/", "bo~ZuR"),
        ("il dit [bɔ̃.ʒuʁ].", "ildibo~ZuR"),
        ("[ly] et [lu]", "lyelu"),
        ("il a [lu] ça", "ilalysa"),
        ("il [y] va", "iliva"),
        ("/bonjour/", "bo~ZuR"),
        ("et/ou/mais", "eumE"),
        ("nous s- sortons la v- voiture", "nussORto~lavvwatyR"),
        ("son p/ son frère, L1: ch- chat", "so~pso~fRERSSa"),
        ("g- girafe, c- c'est, bon- bonjour", "ZZiRafssEbo~bo~ZuR"),
        ("<p>Bonjour&nbsp;à tous</p>", "bo~ZuRatus"),
    ],
)
def test_phonemize_reads_ipa_and_false_starts(text, expected):
    assert "".join(phonemize(text)) == expected


def test_phonemize_links_mute_h_only():
    mute = "hormones homonymes hexagones héroïnes haltères hallucinations hypothermies huîtres hivers yeux"
    mute += " honneurs hôtels heures habitudes histoires humains"
    aspirate = "hameaux hérauts héros hérissons homards hordes hublots hippies heurts huitièmes yaourts watts"
    linked = [word for word in f"{mute} {aspirate}".split() if phonemize(f"les {word}")[2] == "z"]
    assert linked == mute.split()
    assert "@" not in phonemize("une hormone")


def test_phonemize_is_invariant_to_typography():
    plain_text = "L'été, le cœur d'Hélène n'a qu'un désir"
    for text in (
        unicodedata.normalize("NFD", plain_text),
        plain_text.replace("'", "’"),
        plain_text.replace("'", "' "),
        plain_text.replace("œ", "oe").replace(" ", "\u00a0"),
        plain_text.replace("désir", "dé\u00adsir"),
        plain_text.upper(),
    ):
        assert phonemize(text) == phonemize(plain_text), text


@pytest.mark.parametrize(
    ("text", "standard_text"),
    [
        ("Les Etats-Unis, l'Ile-de-France, Eric et Elise", "Les États-Unis, l'Île-de-France, Éric et Élise"),
        ("Ca va. Ete 2020. Echec. Deja ?", "Ça va. Été 2020. Échec. Déjà ?"),
        ("LE PRESIDENT A ETE ELU", "Le président a été élu"),
        ("c'est tres bien, mon frere", "c'est très bien, mon frère"),
        ("Nooon ! Ouiii !", "Non ! Oui !"),
        ("aujourd hui qu il pleut", "aujourd'hui qu'il pleut"),
    ],
)
def test_phonemize_recognizes_spelling_variants(text, standard_text):
    assert phonemize(text) == phonemize(standard_text)


def test_phonemize_skips_unreadable_characters_with_warning():
    with pytest.warns(UserWarning, match="not read aloud: '😀', 'привет'"):
        assert phonemize("oui 😀 привет non") == phonemize("oui non")


@pytest.mark.parametrize(
    "text",
    ["", " \n", "?!", "😀", "Ã©tÃ©", "a\x00b", "a" * 200, b"oui", None, "le son /θ/", "/x/", "\U000f0000"],
)
def test_phonemize_rejects_invalid_text(text):
    with pytest.raises(VtshapeError, match=r"^text"):
        phonemize(text)


@pytest.mark.parametrize(
    ("text", "lexicon", "expected"),
    [
        ("d'Auxerre, les amis", {"auxerre": "o k s E R", "les": "l E"}, "doksERlEzami"),
        ("Saint-Ouen, Señor", {"Saint-Ouen": "/sɛ̃wɑ̃/", "Señor": "s e J O R"}, "se~wa~seJOR"),
        ("Est, EST, est", {"Est": "E s t"}, "EstEstE"),
        ("l'Etat, le coeur", {"état": "e t a t", "cœur": "k y R"}, "letatl@kyR"),
        ("oui xxx", {"xxx": "i k s"}, "wiiks"),
        ("ils couvent", {"couvent": "k u v a~"}, "ilkuva~"),
        ("5 km, 5km", {"km": "k a E m"}, "se~kkaEmse~kkaEm"),
        ("le CO2", {"CO2": "k o d 2"}, "l@kod2"),
        ("M. Roy", {"M.": "E m"}, "EmRwa"),
        ("Louis XIV", {"XIV": "k s i v"}, "lwiksiv"),
        ("Louis XIV", {"Louis": "l u i s"}, "luiskatORz"),
        ("La Baule, la mer", {"La Baule": "l a b O l"}, "labOllamER"),
        ("7 et 17", {"7": "s E p t"}, "sEptedisEt"),
        ("un arc-en-ciel", {"ciel": "s i E l"}, "9~naRka~siEl"),
        ("aujourd’hui", {"aujourd'hui": "Z y i"}, "Zyi"),
    ],
)
def test_user_lexicon_overrides_every_rule(text, lexicon, expected):
    assert "".join(phonemize(text, lexicon=lexicon)) == expected


def test_phonemize_is_thread_safe():
    texts = [f"Les {number * 37} zorglub{'a' * (number % 9)}s rythment l'hiver" for number in range(80)]
    expected = [phonemize(text) for text in texts]
    for cached_function in (predict_pronunciation, pronounce_word):
        cached_function.cache_clear()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(phonemize, texts)) == expected


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.text(max_size=30) | st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=12).map("".join))
def test_phonemize_returns_french_tokens_or_raises_vtshape_error(text):
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(VtshapeError):
        tokens = phonemize(text)
        assert tokens
        assert set(tokens) <= set(FRENCH_TOKENS) - {"#"}
