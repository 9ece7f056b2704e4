"""python -m benchmarks [NAME...]: measure, print, and rewrite those tables of the manual."""

import argparse
import importlib
import re

from benchmarks.common import DOCS, Skipped

PAGE = DOCS / "performance.md"


def main() -> None:
    names = re.findall(r"<!-- (\w+) -->", PAGE.read_text("utf-8"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(names)}")
    for name in parser.parse_args().names or names:
        if name not in names:
            parser.error(f"there is no benchmark '{name}'")
        try:
            result = importlib.import_module(f"benchmarks.{name}").run()
        except Skipped as reason:
            print(f"Skipped {name}: {reason}.")
            continue
        print(f"\n{name}\n\n{result}", flush=True)
        before, start, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
        PAGE.write_text(f"{before}{start}{result}\n{rest[rest.index('<!-- / -->') :]}", "utf-8")


if __name__ == "__main__":
    main()
