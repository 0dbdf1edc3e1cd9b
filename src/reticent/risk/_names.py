"""Common given names and surnames, enough to tell a column of names from other words."""

import re

from reticent.risk.headers import unaccented

_COMMON = """
    aaron adam ahmed aisha alan albert alejandro alessandro alex alexander ali alice amanda amelia
    amy ana andrea andreas andrew angela ann anna anne anthony antonio arjun ashley barbara ben
    benjamin betty bob brian bruno camille carl carlos carmen carol caroline catherine charles
    chloe chris christian christine christopher claire claudia daniel dave david deborah dennis
    diana diego dmitri donald donna dorothy edward elena elizabeth ella emily emma eric erik ethan
    eva eve fatima felix fernando francesca francesco francisco francois frank gabriel gary george
    giovanni giulia giuseppe grace hannah hans harry hassan heidi helen henry hiroshi hugo ian
    ibrahim ingrid isabel isabella ivan jack jacob jacques james jan jane janet jason javier jean
    jeffrey jennifer jessica joao joe johan johannes john jonas jonathan jorge jose joseph joshua
    juan julia julie jurgen justin karen karl kate katherine kenneth kevin kimberly klaus lars
    laura lauren lea lena leo liam linda lisa louis luca lucas lucia lucy luis lukas luke manuel
    marc marco margaret maria marie mario mark marta mary matthew mehmet mei melissa mia michael
    michel michelle miguel mike mohamed mohammed monika muhammad nancy natalia nicholas nicolas
    nicole nina noah olga oliver olivia omar oscar pablo patricia patrick paul paula pedro peter
    petra philippe pierre piotr priya rachel rahul raj rebecca richard robert roberto ronald rosa
    ruth ryan sabine sam samantha samuel sandra sara sarah sean sergei sharon simon sofia sophia
    sophie stefan stephanie stephen steven susan sven thomas tim timothy tom tyler ursula victor
    walter wei william wolfgang yuki yusuf zoe
    adams allen alvarez anderson andersson bailey baker bakker bauer becker bernard bianchi brown
    campbell carter chen clark collins cooper costa cruz davies davis diaz dubois dupont durand
    edwards esposito evans fernandez ferrari ferreira fischer flores garcia gomez gonzalez gupta
    gutierrez hall hansen harris hernandez hoffmann huang hughes ivanov jackson jansen jensen
    johansson johnson jones kelly khan kim king koch kowalski kumar laurent lee lefebvre leroy
    lewis li liu lopez martin martinez meyer miller mitchell moore morales moreau morgan morris
    mueller muller murphy nelson nguyen nielsen novak nowak okafor oliveira ortiz parker patel
    pereira perez peterson phillips ramirez reyes richter rivera roberts robinson rodriguez rogers
    romano rossi ruiz russo sanchez santos sato schmidt schneider schulz scott sharma silva singh
    smith stewart suzuki tanaka taylor thompson torres tran turner vries wagner walker wang watson
    weber williams wilson wright wu yang yilmaz zhang
"""
_NAMES = frozenset(_COMMON.split())


def holds_name(cell: str) -> bool:
    words = re.findall("[a-z]+", unaccented(cell).lower())
    return len(words) <= 4 and not _NAMES.isdisjoint(words)
