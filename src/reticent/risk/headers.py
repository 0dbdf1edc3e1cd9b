"""What a column's header says that it holds, in the commonest Western languages."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache


class Topic(Enum):
    NAME = auto()
    ADDRESS = auto()
    PHONE = auto()
    FAX = auto()
    EMAIL = auto()
    NATIONAL_NUMBER = auto()
    RECORD_NUMBER = auto()
    PLAN_NUMBER = auto()
    ACCOUNT = auto()
    LICENCE = auto()
    VEHICLE = auto()
    DEVICE = auto()
    BIOMETRIC = auto()
    IMAGE = auto()
    COORDINATE = auto()
    NOTE = auto()
    KEY = auto()
    PERSON = auto()
    HOUSEHOLD = auto()
    EVENT = auto()
    MEASURE = auto()
    TALLY = auto()
    BODY = auto()
    CLINICAL = auto()
    AGE = auto()
    BIRTH = auto()
    DEATH = auto()
    SEX = auto()
    POSTCODE = auto()
    PLACE = auto()
    ORIGIN = auto()
    STATUS = auto()
    SENSITIVE = auto()


# Each term is a pattern for whole words. `~` stands for any further letters, `_` for a space or
# none, and ^ and $ for the ends of the header.
_TERMS = {
    Topic.NAME: """
        ^(full_)?names?$ (first|last|given|family|middle|maiden|sur|fore|nick|user|f|l)_names?
        (patient|pt|person|client|customer|member|student|employee|contact|legal)_(s_)?name
        (mother|father|spouse|parent|child|kin|guardian|doctor|physician)_(s_)?name
        ^(first|last|middle|maiden|alias|login)$ initials (vor|nach|familien|geburts)name ^nom$
        prenom nom_de_famille ^nombres?$ apellido~ ^nome$ cognome sobrenome ~naam imie nazwisko
        (for|efter|etter)(namn|navn)""",
    Topic.ADDRESS: """
        address~ addr street ~adresse adres anschrift ~strasse direccion domicilio indirizzo
        endereco straat rue calle""",
    Topic.PHONE: "~phone ~telefon~ telefoon tel mobile cell handy celular movil portable",
    Topic.FAX: "~fax",
    Topic.EMAIL: "e_mail mail courriel correo",
    Topic.NATIONAL_NUMBER: """
        ssn social_security soc_sec national_(id|insurance|number) nino nhs bsn dni nie nif cpf
        curp nir pesel personnummer cpr ahv aadhaar codice_fiscale tax_(id|number) tin sin""",
    Topic.RECORD_NUMBER: "mrn medical_record (record|chart|hospital)_(no|number|num|nr)",
    Topic.PLAN_NUMBER: """
        (policy|insurance|beneficiary|subscriber|medicare|medicaid|plan)_(id|no|number|num) mbi
        versicherten~""",
    Topic.ACCOUNT: "account acct iban card konto~",
    Topic.LICENCE: "licen[cs]e drivers passport passeport pasaporte certificate npi ~ausweis~",
    Topic.VEHICLE: "vin plate kennzeichen",
    Topic.DEVICE: "device serial imei udi mac",
    Topic.BIOMETRIC: "finger_print voice_print biometric~",
    Topic.IMAGE: "photo~ picture portrait image foto",
    Topic.COORDINATE: """
        lat lon lng ^long$ latitud~ longitude? gps coord(s|inates?)? easting northing geohash
        (breiten|laengen|langen)grad""",
    Topic.NOTE: """
        notes? comments? remarks? narrative free_text memo feedback bemerkung~ notiz~ kommentar~
        freitext commentaires? remarques? comentarios? observaciones notas opmerking~""",
    Topic.KEY: """
        (id|ids|nbr|nr|no|num|number|key|ref|identifier|identifiant|token|hash|pseudonym)$ ^id
        ~nummer$ ^(p|h|hh|u|uu|gu|row|rec|case|subj|usubj|pat|patient|person|user)id$ hid seqn
        ^(row|index|idx|unnamed|seq)(_[0-9]+)?$ ^numero""",
    Topic.PERSON: """
        patient~ pat pt person~ pers subject~ u?subj~ participant~ respondent~ member~ client~
        customer~ user~ student~ employee~ individual pid mrn seqn paciente paziente kunde~""",
    Topic.HOUSEHOLD: """
        household~ hh hh?id hhno family famid dwelling haushalt~ menage foyer hogar famiglia
        huishoud~ domicilio""",
    Topic.EVENT: """
        encounter~ visit~ admission~ stay episode claim~ order~ event~ transaction~ invoice~ row
        sample specimen fall~ sejour""",
    Topic.MEASURE: """
        ~scores? ~costs? charges? price amount amt total sum ~income~ salary wages? earnings pay
        paid expend~ expenses? spend~ savings balance ~revenue sales profit assets debt ~tax
        tax~ fee coverage value result level count rate ratio percent~ pct mean avg days hours
        minutes seconds months years duration los length dose ~weights? ~wgt wt~ pressure bp sbp
        dbp pulse temp temperature glucose ~chol~ sodium creatinine ~globin hba lab platelets?
        ph measure~ reading volume load points quantity qty population kg cm mg usd eur ~kosten
        ~betrag einkommen gehalt ~wert cout montant revenu salaire costo coste importe ingresos?
        salario reddito inkomen""",
    Topic.TALLY: "^(n|num|number|anzahl) count days",
    Topic.BODY: """
        height ^(body_|birth_)?weight ^length$ stature bmi head_circ~ waist gr(o|oe)sse ~gewicht
        taille poids altura talla peso""",
    Topic.CLINICAL: """
        diag~ dx icd~ disease~ condition~ illness procedure~ drug~ medic(ation|ine|ament)~
        treatment~ therapy snomed loinc cpt atc ndc drg reason~ cause description symptom~
        krankheit maladie enfermedad""",
    Topic.AGE: "age(yrs|years|months|group|band|cat)? alter~ edad eta idade leeftijd alder wiek",
    Topic.BIRTH: """
        birth(date|day|year|dt)? dob yob born geburts(datum|jahr|tag) geb naissance nacimiento
        nascita nascimento geboorte(datum|jaar) brthdtc""",
    Topic.DEATH: "~death~ dod died sterbe~ todes~ deces defuncion",
    Topic.SEX: "^(patient_|pt_|i)?sex$ gender geschlecht sexe sexo sesso geslacht genero kjonn",
    Topic.POSTCODE: """
        zip(code)? post_code postal plz postleitzahl ^cp$ ^cap$ cep postnummer fips tract""",
    Topic.PLACE: """
        city town village county state(num)? region province district borough municipality
        suburb neighbou?rhood country birth_place place urban rural urbrur stadt ~ort$
        (bundes)?land kanton ville commune departement pays ciudad municipio provincia pais
        citta comune ~plaats gemeente""",
    Topic.ORIGIN: """
        i?race ethnic~ i?hispanic nationality citizenship language ancestry staatsang~
        nationalit~ nacionalidad raza etnia""",
    Topic.STATUS: """
        marital married ~civil education~ educ degree occupation job profession employer
        workclass relat~ (household|hh|family)_size familienstand beruf ~bildung ocupacion
        educacion estudios beroep opleiding""",
    Topic.SENSITIVE: """
        diag(nos~)? dx icd~ disease~ condition illness hiv aids std cancer diabetes depress~
        mental psych~ suicid~ abortion pregnan~ disab~ orientation same_sex sexual~
        sex_(ever|num) religio~ politic~ union convict~ crim~ offen[cs]e arrest~ drugs marijuana
        ~income salary wages? debt readmi~ outcome cause reason~ krankheit einkommen gehalt maladie
        revenu salaire enfermedad ingresos? salario reddito inkomen""",
}
_SPELLING = str.maketrans({"~": "[a-z]*", "_": " ?"})
_PATTERNS = {
    topic: re.compile(rf"\b(?:{'|'.join(terms.split()).translate(_SPELLING)})\b")
    for topic, terms in _TERMS.items()
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore").decode()


@lru_cache(maxsize=1024)
def topics(header: str) -> frozenset[Topic]:
    """Everything that a header such as `PatientID` or `date_de_naissance` may be about."""
    words = " ".join(_WORD.findall(unaccented(header[:200]))).lower()
    return frozenset(topic for topic, pattern in _PATTERNS.items() if pattern.search(words))
