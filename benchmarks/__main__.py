"""Run ordinate and its peers in turn, check that they agree, and print a Markdown table.

python -m benchmarks [--no-r] [NAME ...]
"""

import argparse
import warnings

from benchmarks import class_maps, distances, measure, peers, workloads

SCALED, FIXED = workloads.SCALED + class_maps.SCALED + distances.SCALED, workloads.FIXED + class_maps.FIXED


def ratios(seconds):
    return ", ".join(
        f"{took / seconds['ordinate']:.3g}x {name}" for name, took in seconds.items() if name != "ordinate"
    )


def row(make):
    scales = make in SCALED
    workload = make(1) if scales else make()
    seconds, peak, growth = measure.race(workload), measure.peak_megabytes(workload.ours), ""
    if scales:
        tenth = make(0.1)
        tenth.peers = {}
        growth = f"{measure.race(tenth)['ordinate']:.3g} s, {measure.peak_megabytes(tenth.ours):,.0f} MB"
    found = ratios(seconds) + (f"; {workload.remark()}" if workload.remark else "")
    return f"| {make.__doc__} | {seconds['ordinate']:.3g} s | {found} | {peak:,.0f} MB | {growth} |"


def main():
    known = {make.__name__.rstrip("_"): make for make in SCALED + FIXED}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(known))
    parser.add_argument("--no-r", action="store_true", help="skip R's packages, which take minutes")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"unknown workloads: {', '.join(unknown)}")
    if arguments.no_r:
        peers.has_r = lambda name: False
    warnings.simplefilter("ignore")
    measure.print_machine()
    print("| Work | Time | As fast as | Extra memory | At a tenth of the size |\n|---|---|---|---|---|")
    for name in arguments.names or known:
        print(row(known[name]), flush=True)


if __name__ == "__main__":
    main()
