"""A scoring sheet: all that it takes to work a composite out for someone new, without a scan."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.base.names import fold, letters_and_digits
from ttt_core.base.questions import ask
from ttt_core.base.wording import counted, listed, quoted
from ttt_core.composites.composite import Composite, parse_composite, residual_sds, weights_per_sd
from ttt_core.composites.evaluate import check_composite
from ttt_core.model.covariates import Floats, expected_scores
from ttt_core.readers.tables import Table, table_from_frame
from ttt_core.readers.tables.columns import Numbers, as_numbers, declared, find_column, levels, try_numbers
from ttt_core.readers.tables.ids import is_id_name
from ttt_core.readers.tables.missing_codes import impossible_codes
from ttt_core.readers.tables.spelling import is_number, level_key
from ttt_core.results.design import cubes, design_matrix, knots_of, spline_terms
from ttt_core.results.result import Result

RESEARCH = (
    "This is a research measure. It has not been validated for diagnosis or for decisions about a person, "
    "and it compares people with one study's participants, not with population norms."
)
SIMULATED = "It was made from SIMULATED data, and describes no real person."
AVERAGE = "(average)"
"""The category to give someone whose own was not in the study. It adjusts nothing."""
MISSING = "not scored: a value is missing or not a number"
UNSEEN = "not scored: a category was not in the study"
OUTSIDE = "scored, but a value is outside the study's range"
SCORED = "scored"
_NAME = re.compile(
    r"(?:participant|subject|patient|person|client|child|full|first|last|given|family|fore|sur)?s?name|initials"
)


@dataclass(frozen=True, eq=False)
class Quantity:
    """A numeric covariate."""

    name: str
    centre: float
    low: float
    high: float
    slopes: Floats
    """For each member: points per unit above the centre."""
    knots: Floats
    """Where its curve bends. A straight line has none."""
    bends: Floats
    """knots × members: points per cubed unit above each knot."""

    def adjustments(self, values: Floats) -> Floats:
        """values × members, in points. They are 0 at the centre."""
        above = cubes(values, self.knots) - cubes(np.array([self.centre]), self.knots)
        return np.outer(values - self.centre, self.slopes) + above @ self.bends


@dataclass(frozen=True, eq=False)
class Sheet:
    """The numbers that turn a person's scores and covariates into a composite.

    A member's z is (score − mean − adjustments) / SD, and the composite is the weighted sum of those.

    Attributes
    ----------
    name : str
        The composite's name.
    simulated : bool
        Whether it was made from simulated data.
    n : int
        How many of the study's participants have every member.
    members : DataFrame
        Indexed by test: `weight` (per SD), `mean`, `sd`, `lowest` and `highest`.
    quantities : tuple of Quantity
        The adjustments for the numeric covariates.
    categories : mapping
        For each other covariate and each of its categories, each member's adjustment in points.
    mean, sd : float
        The composite's mean and SD in the study.
    missing_codes : mapping
        For each member and numeric covariate, the numbers and words that mean missing.
    """

    name: str
    simulated: bool
    n: int
    members: pd.DataFrame
    quantities: tuple[Quantity, ...]
    categories: Mapping[str, Mapping[str, Floats]]
    mean: float
    sd: float
    missing_codes: Mapping[str, tuple[float | str, ...]] = field(default_factory=dict)

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The study's lowest and highest value of each member and numeric covariate."""
        members = zip(self.members.index, self.members["lowest"], self.members["highest"], strict=True)
        return {name: (low, high) for name, low, high in members} | {
            q.name: (q.low, q.high) for q in self.quantities
        }

    @property
    def inputs(self) -> list[str]:
        return [*self.ranges, *self.categories]

    def codes(self, name: str) -> tuple[float | str, ...]:
        """What means missing in a numeric input: by default, the usual codes that its range rules out."""
        return self.missing_codes.get(name, tuple(sorted(impossible_codes(*self.ranges[name]))))

    @property
    def stand_ins(self) -> str:
        """What to enter for a covariate that a new person lacks. Empty where there are no covariates."""
        values = [f"{quantity.centre:.4g} for '{quantity.name}'" for quantity in self.quantities]
        values += [f"{AVERAGE} for {listed(self.categories, 20)}"] if self.categories else []
        return (
            "Where someone cannot have a covariate, such as head motion without a scan, enter the study's "
            f"average, which adjusts nothing: {'; '.join(values)}."
            if values
            else ""
        )

    @property
    def warning(self) -> str:
        return f"{RESEARCH} {SIMULATED}" if self.simulated else RESEARCH


@dataclass(frozen=True, eq=False)
class Scored:
    """New people's composites.

    Attributes
    ----------
    table : DataFrame
        A row for each row given: its number, its IDs and names, `composite`, `composite_z`, `outcome`, and
        in `check` the inputs that are missing, unreadable or out of range.
    notes : tuple of str
        How the table was read, and how many rows had each outcome.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]


def scoring_sheet(result: Result, composite: Composite | str) -> Sheet:
    """Make the sheet that works a composite out for new people, without a scan.

    Parameters
    ----------
    result : Result
        The analysis. Each member's covariate regression is fitted on all its participants who have that test.
    composite : Composite or str
        The composite, or its text, such as ``"a,b,c=-1"``.

    Returns
    -------
    Sheet
        For `apply_sheet`. `ttt sheet --out` writes one as a workbook.
    """
    if isinstance(composite, str):
        composite = parse_composite(composite, result)
    check_composite(result, composite)
    covariates, given = result.sample.covariates, result.sample.scores[list(composite.tests)]
    scores, shape = given.to_numpy(np.float64).T, result.settings.covariate_shape
    design = design_matrix(covariates, shape)
    (n, width), centre = design.shape, design.mean(axis=0)
    # The fit is linear, so its values at the centre and one unit along each column give its coefficients.
    fitted = expected_scores(scores, design, np.vstack([design, centre, centre + np.eye(width)]))
    mean, slopes, start = fitted[:, n].copy(), (fitted[:, n + 1 :] - fitted[:, n, None]).T, 0
    quantities, categories = [], {}
    for name, values in covariates.items():
        if pd.api.types.is_float_dtype(values):
            terms = spline_terms(knots := knots_of(values.to_numpy(), shape))
            line, curve = start, slice(start + 1, start := start + 1 + terms.shape[1])
            reach = centre[line], values.min(), values.max()
            quantities.append(Quantity(str(name), *reach, slopes[line], knots, terms @ slopes[curve]))
            mean += (cubes(centre[[line]], knots)[0] @ terms - centre[curve]) @ slopes[curve]
        else:
            own = slice(start, start := start + values.nunique())
            adjustments = dict(zip(values.unique(), slopes[own] - centre[own] @ slopes[own], strict=True))
            categories[str(name)] = {key: adjustments[key] for key in sorted(adjustments)}
            categories[str(name)].setdefault(AVERAGE, np.zeros(len(scores)))
    weights, sds = weights_per_sd(result, composite), residual_sds(result, composite.tests)
    members = {"weight": weights, "mean": mean, "sd": sds, "lowest": given.min(), "highest": given.max()}
    sums = pd.Series((weights / sds) @ (scores - fitted[:, :n]))
    name, table = composite.name or "Composite", pd.DataFrame(members, list(composite.tests))
    sheet = Sheet(
        name, result.simulated, sums.count(), table, tuple(quantities), categories, sums.mean(), sums.std()
    )
    return replace(sheet, missing_codes={name: _answered_codes(sheet, result, name) for name in sheet.ranges})


def _answered_codes(sheet: Sheet, result: Result, name: str) -> tuple[float | str, ...]:
    """An input's codes, as the user's answers for the study's tables add to them and overrule them."""
    provenance = result.provenance
    columns = dict(zip(result.sample.scores, provenance.choices.tests or (), strict=False))  # by their labels
    column = columns.get(name, name)
    missing: set[str] = set()
    true: set[str] = set()
    for table in provenance.inputs.scores:
        if column in table.columns:
            said = declared(table.options, table.name, column.removesuffix(f" ({table.name})"))
            missing, true = missing | said[0], true | said[1]
    usual = [code for code in sheet.codes(name) if code not in as_numbers(true)]
    words = sorted(code for code in missing if not is_number(code))
    return tuple(dict.fromkeys([*as_numbers(missing), *words, *usual]))


def apply_sheet(
    sheet: Sheet, scores: Table | pd.DataFrame, columns: Mapping[str, str] | None = None
) -> Scored:
    """Work the composite out for every row of a table, or say why a row cannot be scored.

    Parameters
    ----------
    sheet : Sheet
        From `scoring_sheet`.
    scores : DataFrame or Table
        A row for each person, with the composite's members and the study's covariates.
    columns : mapping of str to str, optional
        The column that holds each input which the table names differently.

    Returns
    -------
    Scored
        The composites in `table`, and `notes` on how the rows were read.
    """
    table = table_from_frame(scores) if isinstance(scores, pd.DataFrame) else scores
    column = _columns(sheet, table, columns or {})
    numeric = list(sheet.ranges)
    read = {name: _numbers(table, column[name], sheet.codes(name)) for name in numeric}
    values = np.array([one.values for one in read.values()]).T
    members, notes = sheet.members, list(table.notes)
    expected = np.tile(members["mean"].to_numpy(), (len(values), 1))
    for quantity in sheet.quantities:
        expected += quantity.adjustments(read[quantity.name].values)
    lacking = dict(zip(numeric, np.isnan(values).T, strict=True))
    unseen = np.zeros(len(values), dtype=bool)
    for name, adjustments in sheet.categories.items():
        known = {level_key(key): points for key, points in adjustments.items()}
        texts = levels(table, column[name])[0]
        expected += [known.get(level_key(text), np.full(len(members), np.nan)) for text in texts]
        lacking[name] = np.array(texts) == ""
        if strange := {text for text in texts if text and level_key(text) not in known}:
            unseen |= np.isin(texts, list(strange))
            notes.append(
                f"'{name}' holds {listed(sorted(strange))}, which the study did not have. Use one of "
                f"{listed([key for key in adjustments if key != AVERAGE], 12)}, or {AVERAGE} for no "
                "adjustment."
            )
    low, high = np.transpose(list(sheet.ranges.values()))
    outside = (values < low) | (values > high)
    cases = [np.any(list(lacking.values()), axis=0), unseen, outside.any(axis=1)]
    outcome = np.select(cases, [MISSING, UNSEEN, OUTSIDE], SCORED)
    composite = (values[:, : len(members)] - expected) @ (members["weight"] / members["sd"]).to_numpy()
    flagged = {MISSING: lacking, OUTSIDE: dict(zip(numeric, outside.T, strict=True))}
    unreadable = {
        (name, row): f"{name}: cannot read {quoted(table.texts[column[name]][row])}"
        for name, one in read.items()
        for row in np.flatnonzero(one.unreadable).tolist()
    }
    details = [
        "; ".join(
            unreadable.get((name, row), name) for name, flags in flagged.get(case, {}).items() if flags[row]
        )
        for row, case in enumerate(outcome)
    ]
    notes += [
        f"Read {code} as missing in {counted(count, 'cell')} of '{column[name]}'."
        for name, one in read.items()
        for code, count in one.codes.items()
    ]
    if rows := sorted({table.cells.index[row] for _, row in unreadable}):
        notes.append(
            f"Correct {counted(len(unreadable), 'cell')} that cannot be read as a number, in "
            f"{'rows' if len(rows) > 1 else 'row'} {listed(map(str, rows), 12, quote=False)}."
        )
    notes += [f"{counted(count, 'row')} {case}." for case, count in Counter(outcome.tolist()).most_common()]
    ids = _identifying(table, [name for name in table.texts if name not in column.values()])
    made = {"composite": composite, "composite_z": (composite - sheet.mean) / sheet.sd}
    given = {"row": table.cells.index} | {name: table.texts[name] for name in ids}
    return Scored(pd.DataFrame(given | made | {"outcome": outcome, "check": details}), tuple(notes))


def _identifying(table: Table, unused: list[str]) -> list[str]:
    """The columns named as IDs and names are. Failing those, the first column and the most varied words."""
    named = [name for name in unused if is_id_name(name) or _NAME.fullmatch(letters_and_digits(name))]
    words = [name for name in unused if not any(map(is_number, table.texts[name]))]
    likeliest = (
        next(iter(table.texts)),
        max(words, key=lambda name: len(set(table.texts[name])), default=None),
    )
    return named or [name for name in unused if name in likeliest]


def _numbers(table: Table, column: str, codes: tuple[float | str, ...]) -> Numbers:
    """The sheet decides which values are codes, so nobody's score depends on who else is in the table."""
    if words := tuple(code for code in codes if isinstance(code, str)):
        table = replace(
            table, options=replace(table.options, missing_codes=(*table.options.missing_codes, *words))
        )
    read = try_numbers(table, column, find_codes=lambda _: [one for one in codes if not isinstance(one, str)])
    ask(read.questions)
    return read


def unmatched(sheet: Sheet, table: Table) -> list[str]:
    """The sheet's inputs that the table has no column for."""
    return [name for name in sheet.inputs if fold(name) not in map(fold, table.texts)]


def _columns(sheet: Sheet, table: Table, named: Mapping[str, str]) -> dict[str, str]:
    if strangers := [name for name in named if name not in sheet.inputs]:
        raise InputError(f"The sheet does not use {listed(strangers)}. It uses {listed(sheet.inputs, 20)}.")
    if absent := [name for name in unmatched(sheet, table) if name not in named]:
        raise InputError(
            f"{table.name}: there is no column for {listed(absent, 12)}. Add what is missing, or say which "
            f"column holds it, as in --column '{absent[0]}=COLUMN'."
        )
    columns = {name: find_column(table, named.get(name, name)) for name in sheet.inputs}
    for column in columns.values():
        if len(names := [name for name in columns if columns[name] == column]) > 1:
            raise InputError(
                f"{table.name}: the column '{column}' is given for {listed(names)}. Each needs a column "
                "of its own."
            )
    return columns
