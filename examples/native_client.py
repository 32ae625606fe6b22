"""zooserve's own client.

Usage: python examples/native_client.py HOST:GRPC_PORT [PHOTO]...
"""

import sys

from zooserve import Client, Image, Row, TextPair


def main(address: str, *photos: str) -> None:
    with Client(address) as client:
        salary = client.predict("salary", Row({"YearsExperience": 5}))
        print(f"salary: {salary.result:.0f}")

        pair = TextPair("A man plays guitar", "Someone makes music")
        print(f"similarity: {client.predict('text-similarity', pair).result:.2f}")

        for photo in photos:
            found = client.predict("cat-dog", Image(photo)).result
            print(f"{photo}: {found.label} ({found.confidence:.0%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
