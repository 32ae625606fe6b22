"""The one reader of delimited files, as people and spreadsheets save them.

`read_records` gives the lines of any such file, `read_table` finds its header, and `read_inputs`
turns it into a model's inputs. `parse_numbers` reads a column of numbers however they are spelt.
"""

from zoo_runtime.tables.cells import category_key, is_gap, name_key
from zoo_runtime.tables.inputs import read_inputs, table_inputs
from zoo_runtime.tables.numbers import is_number, parse_numbers
from zoo_runtime.tables.records import Record, Records, read_records
from zoo_runtime.tables.table import Table, read_table

__all__ = [
    "Record",
    "Records",
    "Table",
    "category_key",
    "is_gap",
    "is_number",
    "name_key",
    "parse_numbers",
    "read_inputs",
    "read_records",
    "read_table",
    "table_inputs",
]
