"""Train a model by a recipe, or fine-tune one on your own footage. Run it again to resume."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace
from pathlib import Path

from ..catalog import MODELS, shared_file, weights_path
from ..errors import InputError
from .options import positive_int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "recipe",
        help=f"a YAML file, a checkpoint, or one of {', '.join(MODELS)}, cafsn-paper, ctt-paper, finetune",
    )
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        required=True,
        metavar="PATH",
        help="the folder that holds the recipe's sources or, if it lists none, the sources themselves",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FOLDER", help="for weights, checkpoint and logs"
    )
    parser.add_argument(
        "--from", dest="start", metavar="MODEL", help="a shipped model or a weights file to start from"
    )
    parser.add_argument("--truth", default="", metavar="FILE|TOPIC", help="the boxes of a video or of bags")
    parser.add_argument("--minutes", type=float, help="finish the schedule within this time")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or cuda:N (default: %(default)s)")
    parser.add_argument("--threads", type=positive_int, metavar="N", help="CPU threads for the network")
    parser.add_argument(
        "--workers",
        type=int,
        default=min((os.cpu_count() or 1) // 2, 12),
        metavar="N",
        help="processes that make samples (default: %(default)s)",
    )
    parser.add_argument(
        "--save-every", type=float, default=120, metavar="SECONDS", help="default: %(default)s"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.NAME=VALUE", help="change the recipe"
    )


def run(args: argparse.Namespace) -> None:
    import torch

    from ..training.checkpoints import stored_recipe
    from ..training.readers import read_libraries
    from ..training.recipe import Source, load_recipe
    from ..training.trainer import Trainer

    suffix = Path(args.recipe).suffix
    file = Path(args.recipe) if suffix else shared_file(f"config/recipes/{args.recipe}.yaml")
    recipe = (stored_recipe if suffix == ".safetensors" else load_recipe)(file, args.set)
    if args.recipe == "finetune" and not args.start:
        raise InputError(f"finetune needs a model to start from: add --from with one of {', '.join(MODELS)}")
    if args.workers < 0 or (args.minutes is not None and not args.minutes > 0):
        raise InputError("--minutes must be above zero, and --workers not below")
    if recipe.data and len(args.data) > 1:
        raise InputError("this recipe lists its sources, so --data takes the one folder that holds them")
    root = args.data[0] if recipe.data else Path()
    recipe = replace(recipe, data=recipe.data or tuple(Source(str(path), args.truth) for path in args.data))
    if (args.out / "weights.safetensors").exists() and not (args.out / "checkpoint.safetensors").exists():
        raise InputError(f"{args.out} holds weights but no checkpoint to resume; choose a new --out")
    if args.threads:
        torch.set_num_threads(args.threads)
    start = weights_path(args.start) if args.start in MODELS else args.start and Path(args.start)
    data, held_back = read_libraries(recipe.data, root, recipe.schedule.held_back, args.out / "frames")
    Trainer(recipe, args.out, args.device, start).run(
        data, held_back, args.workers, args.minutes, args.save_every
    )
    print(f"The weights are in {args.out / 'weights.safetensors'}")
