"""The notations for French phones that transcribers and forced aligners use."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from vtshape.phonetics.phone_set import FRENCH_TOKENS, GLIDES, SILENCE, VOWELS

TokenSequence = tuple[str, ...]

PAUSE_LABELS = frozenset(
    ["", "#", "_", "+", "sil", "SIL", "sp", "SP", "pau", "<p:>", "<p>", "<sil>", "<eps>", "silent"]
)
# Non-speech sounds and untranscribed speech. Praat's silence detector writes "silent" and "sounding".
NOISE_LABELS = frozenset(
    ["spn", "noise", "laugh", "gb", "dummy", "@@", "*", "%", "?", "-", "ʔ", "<unk>", "<usb>", "<nib>"]
) | {"sounding"}

# The additional tokens of Ribeiro et al. (2021), each with the equivalent French token.
VARIANTS = {
    "E/": "e",
    "O/": "o",
    "U~/": "e~",
    "R-trille": "R",
    "b-trille": "b",
    "ih": "i",
    "oh": "o",
    "uh": "u",
    "yh": "y",
}

# Length, stress, syllable, tie and liaison marks, and diacritics that are not contrastive in French.
_IGNORED_DIACRITICS = re.compile(
    r"""_[0vhjwdt+\-^=XG](?=$|[:_])|^[%"']+|:\\|[:="'.ːˑˈˌ‿ʰʲʷ˞\u0306\u0308\u030a\u031a\u031d-\u0320"""
    r"\u0325\u0329\u032a\u032c\u032f\u035c\u0361]"
)


@dataclass(frozen=True, eq=False)
class Alphabet:
    """A notation for French phones.

    Attributes:
        name: The value of the `alphabet` option that selects this alphabet.
        spellings: The tokens of each symbol, with the symbols in Unicode normalization form D.
    """

    name: str
    spellings: Mapping[str, TokenSequence]

    def parse_phone(self, label: str) -> TokenSequence | None:
        """Parse a label that denotes one phone or one affricate.

        Args:
            label: The label. Length marks, stress marks and non-contrastive diacritics are ignored.

        Returns:
            The tokens, or None if `label` is not one symbol of this alphabet.
        """
        return self.spellings.get(label) or self.spellings.get(_strip_diacritics(label))

    def parse_label(self, label: str) -> TokenSequence | None:
        """Parse the label of an interval, which can contain several phones.

        Args:
            label: One phone, phones separated by spaces, or one syllable that is not an ordinary word.

        Returns:
            The tokens, or None if `label` has none of these forms.
        """
        if tokens := self.parse_phone(label):
            return tokens
        if " " in label:
            phones = [self.parse_phone(symbol) for symbol in label.split()]
            return tuple(chain.from_iterable(filter(None, phones))) if all(phones) else None
        tokens = self.split_transcription(label)
        if not tokens or sum(VARIANTS.get(token, token) in VOWELS for token in tokens) != 1:
            return None
        is_diphthong = len(tokens) == 2 and tokens[0] in GLIDES
        return tokens if is_diphthong or not re.fullmatch("[A-Z]?[a-z]+|[A-Z0-9]+", label) else None

    def split_transcription(self, transcription: str) -> TokenSequence | None:
        """Convert a sequence of symbols to tokens.

        Args:
            transcription: Symbols of this alphabet, with or without spaces between them.

        Returns:
            The tokens, or None if `transcription` contains anything else.

        Example:
            >>> IPA.split_transcription("bɔ̃ˈʒuːʁ")
            ('b', 'o~', 'Z', 'u', 'R')
        """
        symbols = self.split_symbols(transcription)
        return (
            None if symbols is None else tuple(chain.from_iterable(map(self.spellings.__getitem__, symbols)))
        )

    def split_symbols(self, transcription: str) -> list[str] | None:
        """Split a transcription into keys of `spellings`, by longest match.

        Args:
            transcription: Symbols of this alphabet, with or without spaces between them.

        Returns:
            The symbols without their ignored diacritics, or None if `transcription` contains anything else.
        """
        stripped = " ".join(map(_strip_diacritics, transcription.split()))
        symbols = self._symbol_pattern.findall(stripped)
        return symbols if "".join(symbols) == stripped.replace(" ", "") else None

    @cached_property
    def _symbol_pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, sorted(self.spellings, key=len, reverse=True))))


@lru_cache(maxsize=1024)
def _strip_diacritics(label: str) -> str:
    return _IGNORED_DIACRITICS.sub("", unicodedata.normalize("NFD", label)).replace("_~", "~")


def _parse_spellings(table: str) -> dict[str, TokenSequence]:
    """Parse space-separated entries of the forms `p`, `r=R` and `tS=t+S`."""
    entries = (entry.partition("=") for entry in unicodedata.normalize("NFD", table).split())
    return {symbol: tuple((tokens or symbol).split("+")) for symbol, _, tokens in entries}


_COMMON_SYMBOLS = "i e a o u y j w p b t d k g f v s z m n l"
_SAMPA_SPELLINGS = _parse_spellings(
    " ".join(token for token in FRENCH_TOKENS if token != SILENCE)
    + " E~=e~ A~=a~ O~=o~ E/ O/ U~/ A/=a &/=2 fp=2 r=R ts=t+s dz=d+z tS=t+S dZ=d+Z"
    + r" t_s=t+s d_z=d+z t_S=t+S d_Z=d+Z X=R R\=R r\=R 4=R c=k J\=g L=l I=i Y=y U=u"  # X-SAMPA
)
_IPA_SPELLINGS = _parse_spellings(
    _COMMON_SYMBOLS
    + " ɛ=E ɑ=A ɔ=O ø=2 œ=9 ə=@ ɛ̃=e~ ẽ=e~ æ̃=e~ ɑ̃=a~ ã=a~ ɒ̃=a~ ɔ̃=o~ õ=o~ œ̃=9~ ɛ~=e~ ɑ~=a~ ɔ~=o~ œ~=9~"
    " e~ a~ o~ ɥ=H ɡ=g ʃ=S ʒ=Z ɲ=J ŋ=N ʁ=R ʀ=R χ=R r=R ɾ=R ɹ=R R ε=E ǝ=@ ɪ=i ʏ=y ʊ=u æ=a ɐ=a ɱ=m ɫ=l"
    " ε̃=e~"
    " ts=t+s dz=d+z tʃ=t+S dʒ=d+Z ʦ=t+s ʣ=d+z ʧ=t+S ʤ=d+Z ʎ=l c=k ɟ=g fp=2"
)

SAMPA = Alphabet("sampa", _SAMPA_SPELLINGS)
IPA = Alphabet("ipa", _IPA_SPELLINGS)
MONTREAL = Alphabet("montreal", _IPA_SPELLINGS)  # Its palatal symbols depend on the context.
SPPAS = Alphabet("sppas", _SAMPA_SPELLINGS | _parse_spellings("eu=@ EU=@ U~=e~"))
PAPER = Alphabet("paper", _SAMPA_SPELLINGS | _parse_spellings(" ".join(VARIANTS)))
PROSODYLAB = Alphabet(
    "prosodylab",
    _parse_spellings(
        _COMMON_SYMBOLS + " E O R S Z @=a~ N=o~ to=o~ cinq=e~ un=9~ ^=@ deux=2 neuf=9 huit=H G=N x=R"
    ),
)
GLOBALPHONE = Alphabet(
    "globalphone",
    _parse_spellings(
        "i e E a A O o u y EU=2 OE=9 AX=@ AE=@ E~=e~ A~=a~ o~ OE~=9~ J=j W=w H P=p B=b T=t D=d K=k G=g "
        "F=f V=v S=s Z=z SH=S ZH=Z M=m N=n NJ=J NG=N L=l R"
    ),
)

# In order of preference, for labels that are valid in several alphabets.
ALPHABETS = (SAMPA, IPA, SPPAS, PAPER, PROSODYLAB, GLOBALPHONE)
ALPHABETS_BY_NAME = {alphabet.name: alphabet for alphabet in (*ALPHABETS, MONTREAL)} | {
    "xsampa": SAMPA,
    "maus": SAMPA,
    "webmaus": SAMPA,
    "mfa": MONTREAL,
}


def parse_transcription(transcription: str) -> TokenSequence | None:
    """Parse a transcription in SAMPA or IPA.

    Args:
        transcription: Symbols with or without spaces, optionally between slashes or square brackets.

    Returns:
        The tokens, or None if `transcription` is empty or is not valid in either alphabet.

    Example:
        >>> parse_transcription("/ʃa/")
        ('S', 'a')
    """
    symbols = transcription.strip()
    if symbols.startswith(("/", "[")):
        symbols = symbols.strip("/[]")
    return SAMPA.split_transcription(symbols) or IPA.split_transcription(symbols) or None
