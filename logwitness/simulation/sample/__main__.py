"""Rebuild the bundled sample: `python -m logwitness.simulation.sample data`."""

from argparse import ArgumentParser
from pathlib import Path

from logwitness.simulation.sample import write_sample

if __name__ == "__main__":
    parser = ArgumentParser(prog="python -m logwitness.simulation.sample", description="Write the sample logs.")
    parser.add_argument("folder", type=Path, help="where to put sources/ and incidents/")
    write_sample(parser.parse_args().folder)
