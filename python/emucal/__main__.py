"""The command `emucal` of a wheel."""

import os
import sys

from ._child import program


def main() -> None:
    os.execv(program(), ["emucal", *sys.argv[1:]])


if __name__ == "__main__":
    main()
