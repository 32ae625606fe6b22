"""Telling a table's header from the titles and export details above it."""

import itertools
from collections.abc import Collection, Sequence

from zoo_runtime.tables.cells import is_gap, name_key
from zoo_runtime.tables.numbers import is_number
from zoo_runtime.tables.records import Record, Records

_SAMPLE_RECORDS = 100


def find_header(records: Records, expected: Collection[str]) -> int | None:
    """The index of the record that names the columns, or `None` if the data starts at once.

    That is the record with the most `expected` names, or else the fullest one above the data.
    """
    sample = list(itertools.islice(records, _SAMPLE_RECORDS))
    names = [{name_key(field) for field in record.fields} - {""} for record in sample]
    wanted = {name_key(name) for name in expected}
    matches = [len(wanted & found) for found in names]
    data_start = _find_data(sample)

    def paragraph(index: int) -> int:
        """Grows at each empty line above the data: what stands apart from it is a preamble."""
        above_data = data_start is not None and index < data_start
        return sample[index].line - index if above_data else 0

    return max(
        range(len(sample) if any(matches) or data_start is None else data_start),
        key=lambda index: (matches[index], len(names[index]), paragraph(index)),
        default=None,
    )


def _find_data(sample: Sequence[Record]) -> int | None:
    """The index of the first record that has numbers where the table's later records do."""
    later = [record.fields for record in sample[len(sample) // 2 :]]
    numeric = [
        index
        for index, cells in enumerate(itertools.zip_longest(*later, fillvalue=""))
        if 2 * sum(map(is_number, cells)) > len(cells)
    ]
    for index, (_, fields) in enumerate(sample):
        if numeric and len(fields) > numeric[-1]:
            cells = [fields[column] for column in numeric if not is_gap(fields[column])]
            if 2 * len(cells) > len(numeric) and all(map(is_number, cells)):
                return index
    return None
