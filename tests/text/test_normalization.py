"""Conversion of written text to plain words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vtshape.errors import VtshapeError
from vtshape.text.normalization import check_text, normalize_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("M. Dupont et Mme Roy", "Monsieur Dupont et Madame Roy"),
        ("Me voici, Me Roy", "Me voici, Maître Roy"),
        ("J.-P. Sartre, etc. Voilà", "J-P Sartre, et cétéra. Voilà"),
        ("p. 12, n° 3", "page douze, numéro trois"),
        ("52 av. J.-C.", "cinquante-deux avant Jésus-Christ."),
        ("14h30", "quatorze heures trente"),
        ("1 h 05, 21h, 12:00", "une heure cinq, vingt et une heures, douze heures"),
        ("au XXe s., du lun. au ven.", "au vingtième siècle, du lundi au vendredi"),
        ("XIXe siècle", "dix-neuvième siècle"),
        ("Louis XIV et François Ier", "Louis quatorze et François premier"),
        ("Le CD de la Ve République", "Le CD de la cinquième République"),
        ("Ces rayons X", "Ces rayons X"),
        ("2e, 1re, 2nd, 80e, 2ᵉ", "deuxième, première, second, quatre-vingtième, deuxième"),
        ("-5 °C", "moins cinq degrés Celsius"),
        ("de 3 -2 °C à −1 °C", "de trois moins deux degrés Celsius à moins un degré Celsius"),
        ("1950", "mille neuf cent cinquante"),
        ("12\u202f500 et 1.200", "douze mille cinq cents et mille deux cents"),
        ("3,05", "trois virgule zéro cinq"),
        ("1914-1918", "mille neuf cent quatorze, mille neuf cent dix-huit"),
        ("01/05/2001", "premier mai deux mille un"),
        ("2024-07-14", "quatorze juillet deux mille vingt-quatre"),
        ("3/4 ou 18/20", "trois quarts ou dix-huit sur vingt"),
        ("12,50 € ou 12€50", "douze euros cinquante ou douze euros cinquante"),
        ("$1, 0,20 €", "un dollar, vingt centimes"),
        ("2 000 000 €", "deux millions d'euros"),
        ("2,5 millions de CO2", "deux virgule cinq millions de C-O deux"),
        ("1,5 km et 25 m²", "un virgule cinq kilomètre et vingt-cinq mètres carrés"),
        (
            "15 €/h, 5 mg/l, 9 €/mois",
            "quinze euros par heure, cinq milligrammes par litre, neuf euros par mois",
        ),
        ("90 km/h, 2,30 €/kg", "quatre-vingt-dix kilomètres heure, deux euros trente par kilogramme"),
        ("24h/24 et 7j/7", "vingt-quatre heures sur vingt-quatre et sept jours sur sept"),
        ("Le plan B. Il plaît à J. Le Goff", "Le plan B. Il plaît à J Le Goff"),
        ("1m80 et 5 %", "un mètre quatre-vingts et cinq pour cent"),
        ("21 femmes, 21 jours", "vingt et une femmes, vingt et un jours"),
        ("les 3 l'ont vu", "les trois l'ont vu"),
        ("06 10 20 30 40", "zéro six dix vingt trente quarante"),
        ("« Quoi ?! » — dit-il…", "Quoi? dit-il."),
        ("un titre\n\nune ligne\ncoupée", "un titre. une ligne coupée"),
        ("Il doit 20 fr. à St Malo", "Il doit vingt francs à Saint Malo"),
        (
            "3 000 hab. Le 5 sept. 1990",
            "trois mille habitants. Le cinq septembre mille neuf cent quatre-vingt-dix",
        ),
        ("l'O.N.U. et la mer. 3 îles", "l'ONU et la mer. trois îles"),
        ("10'000 francs, 3 Mds €, 10^3", "dix mille francs, trois milliards d'euros, dix puissance trois"),
        ("1°) lire 2°) écrire", "premièrement, lire deuxièmement, écrire"),
        ("3-1 face à M Dupont", "trois, un face à Monsieur Dupont"),
        (
            "il a 2 ans" + " et il dort" * 9 + " 21 heures",
            "il a deux ans" + " et il dort" * 9 + " vingt et une heures",
        ),
        # inclusive endings
        ("lecteur.ice.s, Client·E·S, étudiantEs, mange(nt)", "lecteurs, Clients, étudiants, mange"),
        ("les client.e.s, ami·e·s, élu(e)s, né-e", "les clients, amis, élus, né"),
        ("acteur•rice•s, citoyen.ne.s, tou·te·s, heureux/se", "acteurs, citoyens, tous, heureux"),
        ("donne-le, dit-elle, il/elle", "donne-le, dit-elle, il elle"),
        # line breaks
        ("Chapitre 1\n300 soldats", "Chapitre un, trois cents soldats"),
        ("12\t500", "douze, cinq cents"),
        ("le gouver-\nnement a déci-\r\ndé", "le gouvernement a décidé"),
        ("peut-\nêtre, dit-\nil, Saint-\nMalo", "peut-être, dit-il, Saint-Malo"),
        ("Le titre\nIl était une fois un roi", "Le titre, Il était une fois un roi"),
        ("Il a rencontré son ami\nAntoine à la gare", "Il a rencontré son ami Antoine à la gare"),
        ("six\narbres\namis", "six, arbres, amis"),
        ("les amis\nun grand arbre\nen été", "les amis, un grand arbre, en été"),
        (
            "Sous le pont coule la Seine\nEt nos amours\nFaut-il",
            "Sous le pont coule la Seine, Et nos amours, Faut-il",
        ),
        ("Ils étaient 12\n000 hier.", "Ils étaient douze mille hier."),
        # transcription marks
        ("JEAN : Bonjour.\nEnquêteur : Salut.", "Bonjour. Salut."),
        ("Paris : oui.\nLyon : non.", "Paris, oui. Lyon, non."),
        ("*CHI: je veux xxx .\n%mor: pro|je", "je veux."),
        ("oui +++ bon::", "oui, bon"),
        ("Le chat[1] dort¹ ici.[réf. nécessaire]", "Le chat dort ici."),
        ("L1: Il0411 est11t parti <E: Ah oui ?> hier", "Il est parti, hier"),
        ("oui (rires) non [bruit de porte] si (XXX) bon *soupir*", "oui, non, si, bon,"),
        ("A : Bonjour.\nB : Salut.", "Bonjour. Salut."),
        ("Paul (mon frère) rit", "Paul, mon frère, rit"),
    ],
)
def test_normalize_text_spells_out_words(text, expected):
    assert " ".join(word.spelling + word.mark for word in normalize_text(text, "text")) == expected


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1000, 10**12))
def test_normalize_text_accepts_every_thousands_separator(number):
    expected = normalize_text(str(number), "text")
    for separator in (" ", "\u00a0", "\u2009", "\u202f", "."):
        assert normalize_text(f"{number:,}".replace(",", separator), "text") == expected


@pytest.mark.parametrize("text", ["Le bébé dort", "Il a mangé", "Il va à Paris", "la mère"])
@pytest.mark.parametrize("encodings", [("cp1252", "mac_roman"), ("mac_roman", "cp1252"), ("utf-8", "cp1252")])
def test_check_text_rejects_wrongly_decoded_text(text, encodings):
    with pytest.raises(VtshapeError, match=r"line 1.*wrong encoding"):
        check_text(text.encode(encodings[0]).decode(encodings[1], "replace"), "text")


@pytest.mark.parametrize("text", ["École", "une île", "le dîner", "Noël", "naïf", "à Paris"])
def test_check_text_rejects_mac_roman_decoded_as_cp1252(text):
    with pytest.raises(VtshapeError, match="wrong encoding"):
        check_text(text.encode("mac_roman").decode("cp1252"), "text")


@pytest.mark.parametrize("text", ["ami•e•s", "tou•te•s", "élu•es", "“non” le soir", "acteur•ice", "l‘ami"])
def test_check_text_accepts_typographic_characters(text):
    check_text(text, "text")
