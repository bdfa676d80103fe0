"""`python -m ordinate`."""

from ordinate.cli import main

if __name__ == "__main__":
    main()
