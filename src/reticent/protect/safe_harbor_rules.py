"""The 18 rules of 45 CFR 164.514(b)(2)(i), and the checklist that ticks them off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from reticent.report.blocks import Block, Grid, Notice, Paragraph
from reticent.risk.identifiers import Kind

RULES: dict[str, tuple[str, tuple[Kind, ...]]] = {
    "A": ("Names", (Kind.NAME,)),
    "B": ("Places smaller than a state", (Kind.ADDRESS, Kind.COORDINATE)),
    "C": ("Dates other than the year, and ages over 89", (Kind.DATE,)),
    "D": ("Telephone numbers", (Kind.PHONE,)),
    "E": ("Fax numbers", (Kind.FAX,)),
    "F": ("E-mail addresses", (Kind.EMAIL,)),
    "G": ("Social security numbers", (Kind.NATIONAL_NUMBER,)),
    "H": ("Medical record numbers", (Kind.RECORD_NUMBER,)),
    "I": ("Health plan numbers", (Kind.PLAN_NUMBER,)),
    "J": ("Account numbers", (Kind.ACCOUNT,)),
    "K": ("Certificate and licence numbers", (Kind.LICENCE,)),
    "L": ("Vehicle identifiers", (Kind.VEHICLE,)),
    "M": ("Device identifiers", (Kind.DEVICE,)),
    "N": ("Web addresses", (Kind.URL,)),
    "O": ("IP addresses", (Kind.IP_ADDRESS,)),
    "P": ("Biometric identifiers", (Kind.BIOMETRIC,)),
    "Q": ("Full-face images", (Kind.IMAGE,)),
    "R": ("Any other unique number, characteristic or code", ()),
}


@dataclass(frozen=True)
class Rule:
    letter: str
    title: str
    done: Mapping[str, str]
    """What was done to each column concerned; empty if none was found."""


def rule_of(kind: Kind) -> str:
    return next((letter for letter, (_, kinds) in RULES.items() if kind in kinds), "R")


def checklist_blocks(checklist: Sequence[Rule]) -> list[Block]:
    """Each rule with the columns concerned, and what remains for a person to confirm."""
    rows = [
        [
            f"({rule.letter}) {rule.title}",
            "; ".join(f"{column}: {done}" for column, done in rule.done.items()) or "None found",
        ]
        for rule in checklist
    ]
    return [
        Paragraph(
            "The rules of HIPAA's Safe Harbor method, 45 CFR 164.514(b)(2). Columns were "
            "recognised by their headers and values, which can miss one: read the list of "
            "released columns against these rules."
        ),
        Grid(["Rule", "What was done"], rows),
        Notice(
            "No tool can check the last condition, 164.514(b)(2)(ii): that you have no actual "
            "knowledge that what remains could identify someone, alone or with other information."
        ),
    ]
