"""Reads the inputs of `zooserve predict` in the way that suits the model, and gets the answers.

Starting up is most of what the command costs, so each kind of input imports only what it needs:
images go without NumPy.
"""

from collections.abc import Sequence

from zoo_cli.asking.answers import Answers
from zoo_cli.asking.target import Target
from zooserve.errors import InvalidInput


def ask(target: Target, words: Sequence[str]) -> Answers:
    are_arrays = all(word.lower().endswith((".npy", ".npz")) for word in words)
    match "" if are_arrays else target.info.preprocessing:
        case "digit" | "photo":
            from zoo_cli.asking.images import ask_about_images

            return ask_about_images(target, words)
        case "table" | "text":
            from zoo_cli.asking.rows import ask_about_rows

            return ask_about_rows(target, words)
    if not are_arrays:
        raise InvalidInput(
            f"{target.info.name} takes tensors: a .npy file, or a .npz with one per input"
        )
    from zoo_cli.asking.arrays import ask_about_tensors

    return ask_about_tensors(target, words)
