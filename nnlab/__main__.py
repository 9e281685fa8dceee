"""`python -m nnlab` is the `nnlab` command."""

from nnlab.cli.main import main

if __name__ == "__main__":
    main(prog_name="nnlab")
