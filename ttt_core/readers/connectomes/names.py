"""Whose file is it, and which run? Read from BIDS names, other names, folders or a template."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ttt_core.base.errors import InputError
from ttt_core.readers.pipelines import any_of, find_output, known

ONLY_RUN = "1"
BY_POSITION = (
    "The files are numbered by CONN, whose Subject004 is the fourth participant of the project and not an "
    "ID. Scores are matched by order, with a row for each of the project's participants."
)
Owner = tuple[str, str]
"""(participant, run)"""

SUBJECT = re.compile(rf"(?<![a-z0-9])(?:{any_of('participant')})", re.IGNORECASE)
ENTITY = re.compile(r"(?<![a-z0-9])(ses|task|acq|dir|echo|run)-([a-z0-9]+)", re.IGNORECASE)
WORD = re.compile(rf"{any_of('participant')}|[^\W_]+(?:-\d[^\W_]*)*", re.IGNORECASE)
SUFFIX = re.compile(r"(\.pconn|\.ptseries)?\.[^./]+$", re.IGNORECASE)
_PERSON_WORD = re.compile(r"(sub|subj|subject|participant|patient|id)-?\d", re.IGNORECASE)
_RUN_WORD = re.compile(r"(run|ses|session|scan|visit|task|rest|condition)-?\d+$", re.IGNORECASE)
_TEMPLATE_REMEDY = "set `names` to a template such as {participant}_{run}.txt"


def bids_scan(name: str) -> tuple[str, frozenset[tuple[str, str]]] | None:
    """The participant and the entities that name the scan, where there are any."""
    labels, tags = SUBJECT.findall(name), _tags(name)
    return (labels[-1], frozenset(tags.items())) if labels and {"task", "run"} & set(tags) else None


def parts_of_combined(names: Sequence[str]) -> set[str]:
    """The files of single runs whose data their pipeline has also written as one file."""
    pipeline = find_output(names[0])[0]
    if not pipeline or not pipeline.combines:
        return set()
    scans = {name: scan for name in names if (scan := bids_scan(name))}
    present = set(scans.values())
    return {
        name
        for name, (person, tags) in scans.items()
        if (whole := frozenset(tag for tag in tags if tag[0] not in pipeline.combines)) != tags
        and (person, whole) in present
    }


def usual_template(names: Sequence[str]) -> str | None:
    """The pipeline's template, unless folders or labels have more to say about participants and runs."""
    output = find_output(names[0])[1]
    if not output or not output.names or len({name.rpartition("/")[0] for name in names}) > 1:
        return None
    has_runs = any(SUBJECT.search(name) or _RUN_WORD.search(SUFFIX.sub("", name)) for name in names)
    return output.names if not has_runs and fits_template(names, output.names) else None


def fits_template(names: Sequence[str], template: str) -> bool:
    """Whether it gives every file a participant and run of its own."""
    try:
        return bool(identify(names, template))
    except InputError:
        return False


def identify(names: Sequence[str], template: str | None) -> tuple[list[Owner], list[str]]:
    """Each file's participant and run, and sentences on how they were found."""
    guesses: list[str] = []
    if template:
        owners = _by_template(names, template)
    elif all(map(SUBJECT.search, names)) and any(map(bids_scan, names)):
        owners, guesses = _by_bids(names)
    else:
        owners = _by_words(names)
        guesses = ["Participants and runs were taken from the parts of the file and folder names that vary."]
    participants, runs = (_one_spelling(column) for column in zip(*owners, strict=True))
    owners = list(zip(participants, runs, strict=True))
    _refuse_duplicates(names, owners)
    return owners, guesses


def conn_positions(names: Sequence[str], owners: Sequence[Owner]) -> dict[str, int]:
    """Each participant's position from 1, where they are known only by CONN's numbers. Otherwise empty."""
    positions = {}
    for name, (participant, _) in zip(names, owners, strict=True):
        found = known("position").search(name)
        if not found or participant.casefold().removeprefix("subject") != found[1] or not int(found[1]):
            return {}
        positions[participant] = int(found[1])
    return positions


def only_sessions(names: Sequence[str], owners: Sequence[Owner]) -> dict[str, str]:
    """Each participant's `ses-` label, where nobody has two and so no run is named by one."""
    pairs = {(person, _tags(name).get("ses", "")) for name, (person, _) in zip(names, owners, strict=True)}
    labels = dict(pairs)
    return labels if len(labels) == len(pairs) and any(labels.values()) else {}


def natural_order(text: str) -> tuple[list[str], str]:
    """A sort key that puts run 2 before run 10."""
    return [part.zfill(24) if part.isdigit() else part for part in re.split(r"(\d+)", text.casefold())], text


def _one_spelling(labels: Sequence[str]) -> list[str]:
    spelling = {label.casefold(): label for label in sorted(set(labels))}
    return [spelling[label.casefold()] for label in labels]


def _refuse_duplicates(names: Sequence[str], owners: list[Owner]) -> None:
    seen: dict[Owner, str] = {}
    for name, owner in zip(names, owners, strict=True):
        if owner in seen:
            raise InputError(
                f"{seen[owner]} and {name} are both participant {owner[0]}, run {owner[1]}. "
                f"Remove one of them, or {_TEMPLATE_REMEDY}."
            )
        seen[owner] = name


def _by_template(names: Sequence[str], template: str) -> list[Owner]:
    if "{participant}" not in template:
        raise InputError(f"The option `names` must contain {{participant}}, but is {template!r}.")
    parts = re.split(r"(\{participant\}|\{run\}|\*)", template.replace("\\", "/"))
    fields = [part for part in parts[1::2] if part != "*"]
    wildcards = {"{participant}": "([^/]+?)", "{run}": "([^/]+?)", "*": "[^/]*?"}
    body = "".join(wildcards.get(part, re.escape(part)) for part in parts)
    expression = re.compile(f"(?:.*/)?{body}", re.IGNORECASE)
    owners = []
    for name in names:
        match = expression.fullmatch(SUFFIX.sub("", name)) or expression.fullmatch(name)
        if not match:
            raise InputError(
                f"{name}: the name does not fit the template {template!r}. "
                "Change `names`, or leave the file out with `pattern`."
            )
        found = list(zip(fields, match.groups(), strict=True))
        participant, run = (
            "_".join(dict.fromkeys(text for field, text in found if field == wanted))
            for wanted in ("{participant}", "{run}")
        )
        owners.append((participant, run or ONLY_RUN))
    return owners


def _tags(name: str) -> dict[str, str]:
    return {key.lower(): value for key, value in ENTITY.findall(name)}


def _by_bids(names: Sequence[str]) -> tuple[list[Owner], list[str]]:
    people = [SUBJECT.findall(name)[-1] for name in names]
    tags = [_tags(name) for name in names]
    guesses = ["Participants and runs were taken from the BIDS file names."]
    labels = [[tag["task"]] if "task" in tag else [] for tag in tags]
    for key in ("ses", "acq", "dir", "echo"):
        pairs = {(person, tag[key]) for person, tag in zip(people, tags, strict=True) if key in tag}
        if len(pairs) > len({person for person, _ in pairs}):
            for label, tag in zip(labels, tags, strict=True):
                label += [f"{key}-{tag[key]}"] if key in tag else []
        elif len({value for _, value in pairs}) > 1:
            guesses.append(f"Nobody has two `{key}-` labels, so differing ones were treated as the same.")
    numbers: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    scans = [(p, "_".join(label), t.get("run", "")) for p, label, t in zip(people, labels, tags, strict=True)]
    for person, task, number in scans:
        numbers[task][person].add(number)
    most = {task: max(map(len, held.values())) for task, held in numbers.items()}
    # Where the order of tasks is shuffled, the number is the place in the session and not a run's name.
    shuffled = {task for task, held in numbers.items() if len(set().union(*held.values())) > most[task]}
    if any(most[task] > 1 for task in shuffled):
        guesses.append("Run numbers differ between participants, so each task's runs were counted in order.")
    owners = []
    for person, task, number in scans:
        if task in shuffled:
            number = f"{sorted(numbers[task][person], key=natural_order).index(number) + 1:02}"
        parts = [task, f"run-{number}" if most[task] > 1 and number else ""]
        owners.append((person, "_".join(filter(None, parts)) or ONLY_RUN))
    return owners, guesses


def _by_words(names: Sequence[str]) -> list[Owner]:
    words = [WORD.findall(SUFFIX.sub("", known("version").sub("_", name))) or [name] for name in names]
    places = _participant_places(names, words)
    people = [row[place] for row, place in zip(words, places, strict=True)]
    # Words are placed relative to the participant, because a site's name may take several.
    rest = [
        [(i - at, w) for i, w in enumerate(row) if i != at] for row, at in zip(words, places, strict=True)
    ]
    by_person = defaultdict(list)
    for person, others in zip(people, rest, strict=True):
        by_person[person.casefold()].append({(offset, word.casefold()) for offset, word in others})
    # A run's name is what differs within a participant; a site or group does not.
    varying = {
        offset for sets in by_person.values() for offset, _ in set.union(*sets) - set.intersection(*sets)
    }
    runs = ["_".join(dict.fromkeys(word for offset, word in others if offset in varying)) for others in rest]
    return [(person, run or ONLY_RUN) for person, run in zip(people, runs, strict=True)]


def _participant_places(names: Sequence[str], words: list[list[str]]) -> list[int]:
    labelled = [[i for i, word in enumerate(row) if SUBJECT.match(word)] for row in words]
    if all(labelled):
        return [places[-1] for places in labelled]
    if sum(map(bool, labelled)) > len(names) / 2:
        raise InputError(
            f"{names[labelled.index([])]}: unlike the other files, its name has no sub- label. "
            f"Rename it, remove it, or {_TEMPLATE_REMEDY}."
        )

    def likeness(place: int) -> tuple[bool, bool, bool, bool, int, int]:
        column = {row[place] for row in words}
        return (
            len(column) > 1,
            all(_PERSON_WORD.match(word) for word in column),
            not all(_RUN_WORD.match(word) for word in column),
            sum(bool(re.search(r"\d\d", word)) for word in column) > len(column) / 2,
            len(column),
            sum(map(len, column)),
        )

    shortest = min(map(len, words))
    best = max([*range(shortest), *range(-shortest, 0)], key=likeness)
    return [best % len(row) for row in words]
