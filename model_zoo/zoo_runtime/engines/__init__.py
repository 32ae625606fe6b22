"""The two ways to run a signature: TensorFlow, and the compiled LiteRT copy."""


def qualify(signature: str, output: str) -> str:
    """An output's name among those of several signatures."""
    return f"{signature}\0{output}"
