"""The `siam-tracker` program. It imports the chosen command alone, so that each starts quickly."""

from __future__ import annotations

import argparse
import logging
import signal
import sys
from importlib import import_module, metadata

from ..errors import InputError

COMMANDS = {
    "track": "track a target through a video, a folder of images or a bag",
    "convert": "turn a video or a sequence into a bag",
    "eval": "score a tracker on a benchmark, a sequence or a bag",
    "report": "compare results in a table and an HTML page",
    "bench": "time the models and OpenCV's trackers",
    "train": "train or fine-tune a model",
    "export": "write a model as ONNX",
    "models": "list the models and download what they need",
}


def parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="siam-tracker", description="Single-object tracking for robots.")
    if "--version" in argv:  # Looking it up takes a while.
        parser.add_argument("--version", action="version", version=metadata.version("siam_tracker_ros"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if argv[:1] == [name]:
            module = import_module(f"siam_tracker_ros.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: list[str] | None = None) -> int:
    """Run a command and return the exit status."""
    logging.basicConfig(format="%(levelname)s: %(message)s")
    # SIGTERM unwinds like Ctrl-C, so that outputs are closed.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        args.run(args)
    except BrokenPipeError:  # As in `siam-tracker track ... | head`.
        sys.stdout = None
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        print(f"siam-tracker: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        signal.signal(signal.SIGTERM, previous)
    return 0


if __name__ == "__main__":
    sys.exit(main())
