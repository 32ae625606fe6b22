"""TensorFlow Serving's REST API, with only the standard library.

Usage: python examples/tf_serving_rest.py HOST:HTTP_PORT
"""

import json
import sys
from urllib.request import urlopen


def main(address: str) -> None:
    body = {"signature_name": "raw", "instances": [{"YearsExperience": it} for it in (5, 10)]}
    url = f"http://{address}/v1/models/salary:predict"
    with urlopen(url, json.dumps(body).encode(), timeout=30) as response:
        for salary in json.load(response)["predictions"]:
            print(f"salary: {salary:.0f}")


if __name__ == "__main__":
    main(sys.argv[1])
