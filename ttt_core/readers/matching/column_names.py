"""What a column's name says about it, however the name is spelled."""

import re

_WORD_BREAK = re.compile(
    r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)"
)
_LABEL = "(?:id|identifier|code|key|label|name|no|nr|num|number|index|idx)"
_KIN = "(?:family|fam|household|(?:twin|sib|sibling) ?(?:pair|set)|pair|dyad|sibship|pedigree|kindred)"
_RELATIVE = "(?:twin|sib|sibling|mother|father|mom|dad|parent|maternal|paternal|hh|kinship)"
_WHO = "(?:participant|subject|subj|patient|person|individual)"
# Without a word such as "id", `mspss_family` and `parent` are more likely scores.
_FAMILY = re.compile(rf"(?:rel )?{_KIN}|(?:\w+ ){{0,2}}(?:{_KIN}|{_RELATIVE}) ?{_LABEL}(?: \d+)?|fid")
_PERSON = re.compile(rf"{_WHO}|(?:\w+ ){{0,2}}(?:{_WHO}|child) ?{_LABEL}|iid")
_DATED = re.compile(r"(.* )?(date|dob|birthdate|timestamp)|date of .*")
_CATEGORY = re.compile(
    r"\b(?:study|scan|mri?|acq|imaging|test|dx|sub)?"
    r"(?:site|cent(?:er|re|ro)|zentrum|scanner|batch|cohort|study|dataset|hospital|clinic|lab|institut(?:e|ion)"
    r"|location|country|city|region|vendor|manufacturer|machine|device|serial|coil|protocol|race|ethnic(?:ity)?"
    r"|sex|gender|dx|diagnosis|group|grp|arm|condition|examiner|rater|tester)(?:e?s)?"
    rf"(?:{_LABEL}|model|type|serial)*\b"
)
_QUANTITY = re.compile(
    r"\b(?:distance|dist|km|miles|mm|size|count|mean|sd|total|sum|score|age|years?|yrs|months?|weeks?|days?|hours?"
    r"|raw|scaled|std|standard|correct|errors?|rt|recall|span|rating"
    r"|minutes?|time|duration|percent|pct|volume|snr|drift|temperature|severity|since|per)\b(?! group$)"
    r"|^(?:n|num|number)\b"
)
_COVARIATE = re.compile(
    r"(interview )?age( at \w+| years| yrs| months)?|sex|gender|(years (of )?)?edu(c|cation)?( years| yrs)?"
    rf"|race|ethnicity|(study |scan )?(site|cent(er|re)|scanner) ?({_LABEL}|model)?|handedness"
    r"|(\w+ )?(mean ?fd|fd ?mean)|fd|(head |mean )?motion"
)
_SUBGROUP = re.compile(
    r"(?:(?:primary|main|clinical|patient|subject|participant|study|research|treatment|diagnostic|dx) )?"
    r"(?:dx|diag|diagnos[ie]s|diagnose|disorder|group|grp|gruppe|subgroup|subtype|case control|arm)"
    rf"(?: ?(?:group|status|category|{_LABEL}|bl|baseline))?"
    r"|(?:patient|case|disease|clinical) status|is patient"
)
_SITE = re.compile(r"(?:site|cent(?:er|re|ro)|zentrum|scanner|hospital|clinic|institut|cohort|dataset|lab\b)")
_OCCASION = "(?:event|ses|sess|session|visit|vis|wave|time ?point|tp|occasion|phase|instrument)"
_MENTIONS_OCCASION = re.compile(rf"\b{_OCCASION}{_LABEL}?\b")
_IS_OCCASION = re.compile(rf"(?:(?:redcap|scan|mri|study|imaging) )?{_OCCASION} ?{_LABEL}?(?: \d)?")


def words(name: str) -> str:
    """`site id 2` for `SiteID2` and for `SITE_ID_2`."""
    return " ".join(_WORD_BREAK.sub(" ", name).casefold().split())


def ends_in_id(name: str) -> bool:
    return re.search(r"(id|identifier|code|key)( \d+)?$", words(name)) is not None


def names_family(name: str) -> bool:
    return _FAMILY.fullmatch(words(name)) is not None


def names_person(name: str) -> bool:
    return _PERSON.fullmatch(words(name)) is not None


def names_date(name: str) -> bool:
    return _DATED.fullmatch(words(name)) is not None


def names_category(name: str) -> bool:
    """Whether any numbers in the column would stand for sites, scanners, diagnoses or the like."""
    return _CATEGORY.search(words(name)) is not None and not _QUANTITY.search(words(name))


def names_covariate(name: str) -> bool:
    return _COVARIATE.fullmatch(words(name)) is not None


def names_subgroup(name: str) -> bool:
    """Whether the column is named as a diagnosis or a patient group."""
    return _SUBGROUP.fullmatch(words(name)) is not None


def names_site(name: str) -> bool:
    return names_category(name) and _SITE.search(words(name)) is not None


def mentions_occasion(name: str) -> bool:
    """Whether the name holds a word for a session, a visit or a REDCap event, as `age_at_visit` does."""
    return _MENTIONS_OCCASION.search(words(name)) is not None


def names_occasion(name: str) -> bool:
    """Whether the name says nothing but that the column tells which session a row is from."""
    return _IS_OCCASION.fullmatch(words(name)) is not None
