"""Recipes, samples, and the trainer as users run it."""

import json
import math
import signal
import subprocess
import sys
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from siam_tracker_ros import InputError
from siam_tracker_ros.catalog import MODELS, shared_file, weights_path
from siam_tracker_ros.cli.main import main
from siam_tracker_ros.networks.config import read_header
from siam_tracker_ros.networks.weights import load_network
from siam_tracker_ros.training import pairs
from siam_tracker_ros.training.batches import Batch, Batches, as_input
from siam_tracker_ros.training.checkpoints import save_checkpoint
from siam_tracker_ros.training.optimisers import orthogonalised
from siam_tracker_ros.training.pairs import SampleMaker, Sampling
from siam_tracker_ros.training.readers import read_libraries
from siam_tracker_ros.training.recipe import Source, load_recipe
from siam_tracker_ros.training.stem import fit_stem
from siam_tracker_ros.training.trainer import Trainer
from siam_tracker_ros.training.validation import Peaks
from siam_tracker_ros.training.whitening import whiten

CPU = torch.device("cpu")
QUICK = [
    "--device=cpu",
    "--threads=1",
    "--workers=0",
    "--set=schedule.batch=2",
    "--set=schedule.validation_samples=2",
]


def recipe(name, *changes):
    return load_recipe(shared_file(f"config/recipes/{name}.yaml"), changes)


@pytest.fixture(scope="module")
def squares(tmp_path_factory):
    """A set in COCO's format: a white rectangle on each black picture."""
    folder = tmp_path_factory.mktemp("squares")
    (folder / "images").mkdir()
    images, objects = [], []
    for index in range(6):
        x, y, w, h = 100 + 9 * index, 120, 50 + 6 * index, 70
        picture = np.zeros((320, 320, 3), np.uint8)
        picture[y : y + h, x : x + w] = 255
        cv2.imwrite(str(folder / "images" / f"{index}.png"), picture)
        images.append({"id": index, "file_name": f"{index}.png"})
        outline = [x, y, x + w, y, x + w, y + h, x, y + h]
        objects.append({"image_id": index, "category_id": 1, "bbox": [x, y, w, h], "segmentation": [outline]})
    document = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "square"}]}
    (folder / "annotations.json").write_text(json.dumps(document))
    return folder


def library_of(path):
    return read_libraries([Source(str(path))], path, 0, path)[0]


def finetune(data, out, *more):
    return ["train", "finetune", "--from=cafsn-lite", "--data", str(data), "--out", str(out), *QUICK, *more]


def test_the_papers_schedules():
    cafsn, ctt = recipe("cafsn-paper").schedule, recipe("ctt-paper").schedule
    rates = [cafsn.rate * cafsn.rate_share(epoch / 20) for epoch in (0, 5, 12.5, 20)]
    assert rates == pytest.approx([0.001, 0.005, 0.005 / 10**0.5, 0.0005])
    assert [ctt.rate * ctt.rate_share(epoch / 600) for epoch in (0, 299, 300)] == pytest.approx(
        [2e-5, 2e-5, 2e-6]
    )


@pytest.mark.parametrize("model", MODELS)
def test_a_shipped_model_is_its_recipes_network(model):
    assert (
        replace(read_header(weights_path(model))[0], score_gain=1.0, score_bias=0.0) == recipe(model).network
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("schedule.step=3", "unknown setting 'step'"),
        ("schedule.steps=many", "must be of type int"),
        ("sampling.pasted=2", "between 0.0 and 1.0"),
        ("schedule.loss=l2", "one of cafsn, ctt, focal"),
        ("steps=3", "write a change like"),
    ],
)
def test_a_bad_recipe_names_its_fault(change, message):
    with pytest.raises(InputError, match=message):
        recipe("cafsn-lite", change)


def test_a_samples_box_is_where_its_object_is(squares):
    plain = Sampling(distortion=0.0, pasted=0.0, cluttered=0.0, occluded=0.0, absent=0.0)
    make = SampleMaker(library_of(squares), plain, recipe("cafsn-lite").network, np.random.default_rng(0))
    make.backgrounds = [np.zeros((64, 64, 3), np.uint8)]
    for sample in (make() for _ in range(30)):
        x, y, w, h = sample.box
        edges = np.clip([x, y, x + w, y + h], 0, len(sample.search))
        left, top, wide, high = cv2.boundingRect(np.uint8(sample.search[..., 0] > 127))
        assert [left, top, left + wide, top + high] == pytest.approx(edges, abs=1)


def test_a_template_is_centred_on_its_extent_even_where_the_frame_cuts_it(squares, monkeypatch):
    cuts, centred = [], pairs._centred
    monkeypatch.setattr(pairs, "_centred", lambda *given: cuts.append(given[1]) or centred(*given))
    plain = Sampling(pasted=1.0, cluttered=0.0, occluded=0.0, absent=0.0)
    make = SampleMaker(library_of(squares), plain, recipe("cafsn-lite").network, np.random.default_rng(0))
    make.backgrounds, make._lookalikes = [np.zeros((64, 64, 3), np.uint8)], lambda clip: []
    for sample in (make() for _ in range(300)):
        left, top, wide, high = cv2.boundingRect(np.uint8(sample.template[..., 0] > 190))
        assert [left + wide / 2, top + high / 2] == pytest.approx([48, 48], abs=6)
        assert [wide, high] == pytest.approx(96 * sample.extent, abs=12)
    assert sum(math.dist(box.center, (48, 48)) > 6 for box in cuts) >= 3


def test_mirroring_moves_the_box_with_the_image():
    torch.manual_seed(0)
    search = torch.zeros(16, 64, 64, 3, dtype=torch.uint8)
    search[:, 10:30, 4:20] = 255
    boxes = torch.tensor([4.0, 10, 16, 20]).expand(16, 4)
    batch = as_input(Batch(search, torch.ones(16, 2), search, boxes), 1.0)
    assert set(batch.boxes[:, 0].tolist()) == {4, 44}
    for image, (x, y, w, h) in zip(batch.search, batch.boxes.int().tolist(), strict=True):
        assert image[:, y : y + h, x : x + w].mean() > image.mean() + 50


def test_reused_batches_come_the_same_from_any_step(squares):
    batches = Batches(library_of(squares), recipe("cafsn-lite", "schedule.reuse=2"), 1, 0)
    stream = batches.from_step(0, 0, CPU)
    seen = [next(stream).search for _ in range(34)]
    assert seen[3].equal(seen[19])
    assert not seen[1].equal(seen[33])
    assert all(next(batches.from_step(step, 0, CPU)).search.equal(seen[step]) for step in (5, 21, 33))


def test_calibration_recovers_known_odds():
    torch.manual_seed(0)
    logit = torch.randn(20_000)
    right = torch.bernoulli((2 * logit - 1).sigmoid())
    assert Peaks(logit.sigmoid(), right, right).calibration() == pytest.approx((2, -1), abs=0.1)


@pytest.mark.parametrize("name", [*MODELS, "cafsn-paper", "ctt-paper"])
def test_each_recipe_lowers_its_loss_on_real_pairs(name, data_dir, tmp_path):
    chosen = recipe(name, "sampling.absent=0", "sampling.distortion=0", "schedule.warm_up=0")
    trainer = Trainer(chosen, tmp_path, "cpu")
    batch = Batches(library_of(data_dir / "train/stills/raccoon"), chosen, 2, 0)[0]
    losses = [float(sum(trainer.step(batch).values()).detach()) for _ in range(5)]
    assert losses[-1] < losses[0]


def test_fitting_the_stem_brings_it_closer_to_the_old_one(data_dir, tmp_path):
    chosen = recipe("cafsn", "network.backbone_depth=2")
    trainer = Trainer(chosen, tmp_path, "cpu")
    batches = Batches(library_of(data_dir / "train/stills/raccoon"), chosen, 2, 0).from_step(0, 0, CPU)
    errors = fit_stem(trainer.network, batches, 20, trainer.precision)
    assert errors[-5:].mean() < errors[:5].mean()


def test_whitening_centres_and_evens_what_the_network_reads(data_dir, tmp_path):
    chosen = recipe("ctt", "network.encoders=1", "network.decoders=0", "network.width=32")
    network = Trainer(chosen, tmp_path, "cpu").network
    batch = Batches(library_of(data_dir / "train/stills/raccoon"), chosen, 4, 0)[0]
    whiten(network, [batch])
    seen = []
    network.readers()[0].register_forward_hook(lambda *call: seen.append(call[2].flatten(0, 1)))
    network(*as_input(batch, 0.0)[:3])
    rows = torch.cat(seen).detach()
    assert rows.mean(0).abs().max() < 1e-3 and rows.std() == pytest.approx(1, abs=0.01)
    assert torch.linalg.cond(rows.T.cov()) < 10


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_muons_direction_keeps_the_axes_and_evens_their_lengths(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    lengths = left.T @ orthogonalised(left * torch.logspace(-2, 0, 16) @ right) @ right.T
    torch.testing.assert_close(lengths, torch.eye(16), atol=0.35, rtol=0)


def test_a_frozen_backbone_is_left_out_of_the_weights_and_comes_back(squares, tmp_path):
    assert main(finetune(squares, tmp_path, "--set=schedule.steps=1")) == 0
    assert any(name.startswith("backbone.") for name in load_file(tmp_path / "weights.safetensors"))
    frozen = recipe("cafsn-lite", "schedule.backbone_rate=0", "schedule.steps=1", "schedule.batch=2")
    trainer = Trainer(
        replace(frozen, schedule=replace(frozen.schedule, validation_samples=2)), tmp_path / "b", "cpu"
    )
    trainer.run(library_of(squares), library_of(squares))
    path = tmp_path / "b/weights.safetensors"
    assert not any(name.startswith("backbone.") for name in load_file(path))
    assert load_network(path).backbone.conv_stem.weight.equal(trainer.network.backbone.conv_stem.weight)


def test_a_killed_run_resumes_to_the_same_weights(squares, tmp_path):
    arguments = ["--set=schedule.steps=8", "--set=schedule.optimiser=muon", "--save-every=0"]
    program = [sys.executable, "-m", "siam_tracker_ros.cli.main"]
    subprocess.run([*program, *finetune(squares, tmp_path / "whole", *arguments)], check=True)
    command = [*program, *finetune(squares, tmp_path / "cut", *arguments)]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "cut/checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    subprocess.run(command, check=True)
    whole, cut = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("whole", "cut"))
    assert all(whole[name].equal(cut[name]) for name in whole)
    assert read_header(tmp_path / "cut/weights.safetensors") == read_header(
        tmp_path / "whole/weights.safetensors"
    )
    assert list((tmp_path / "cut/logs").glob("events.out.tfevents.*"))


def test_a_time_budget_ends_the_run_and_another_recipe_cannot_resume_it(squares, tmp_path, capsys):
    assert main(finetune(squares, tmp_path, "--set=schedule.steps=1000000", "--minutes=0.001")) == 0
    assert main(finetune(squares, tmp_path, "--set=schedule.steps=5")) == 1
    assert "another schedule.steps" in capsys.readouterr().err


def test_a_checkpoint_resumes_by_its_own_recipe_when_the_file_has_changed(squares, tmp_path, capsys):
    file, checkpoint = tmp_path / "recipe.yaml", tmp_path / "run/checkpoint.safetensors"
    file.write_text("schedule: {steps: 3, batch: 2, validation_samples: 2}")
    old = replace(load_recipe(file), data=(Source(squares.name),))
    trainer = Trainer(old, checkpoint.parent, "cpu", weights_path("cafsn-lite"))
    trainer.step(Batches(library_of(squares), trainer.recipe, 2, 0)[0])
    save_checkpoint(checkpoint, trainer.network, trainer.optimiser, trainer.recipe, trainer.at)
    file.write_text(f"schedule: {{steps: 9}}\ndata: [{{path: {squares.name}}}]")
    common = ["--data", str(squares.parent), "--out", str(checkpoint.parent), *QUICK]
    assert main(["train", str(file), "--from=cafsn-lite", *common]) == 1
    assert "give this file as the recipe" in capsys.readouterr().err
    assert main(["train", str(checkpoint), *common]) == 0
    assert "step 3:" in capsys.readouterr().out
    assert main(["train", str(weights_path("cafsn-lite")), *common]) == 1
    assert "is not a checkpoint" in capsys.readouterr().err


def test_two_processes_train_under_torchrun(squares, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", *rendezvous]
    arguments = finetune(
        squares, tmp_path / "two", "--set=schedule.steps=3", "--set=schedule.unfreeze_at=0.5"
    )
    subprocess.run([*launcher, "-m", "siam_tracker_ros.cli.main", *arguments], check=True, timeout=300)
    before, after = (
        load_network(weights_path("cafsn-lite")),
        load_network(tmp_path / "two/weights.safetensors"),
    )
    assert not before.backbone.conv_stem.weight.equal(after.backbone.conv_stem.weight)


def test_a_users_video_and_bag_fine_tune_a_shipped_model(tmp_path):
    from siam_tracker_ros.simulation import Scene, SceneOptions
    from siam_tracker_ros.sources.video import VideoWriter

    views = [Scene(SceneOptions()).view(index / 10) for index in range(4)]
    with VideoWriter(tmp_path / "flight.mp4", 10) as video:
        for view in views:
            video.write(view.image)
    np.savetxt(tmp_path / "flight.txt", [view.box for view in views], delimiter=",")
    assert (
        main(
            [
                "convert",
                str(tmp_path / "flight.mp4"),
                str(tmp_path / "bag"),
                "--truth",
                str(tmp_path / "flight.txt"),
            ]
        )
        == 0
    )
    for data, *truth in ["flight.mp4"], ["bag", "--truth=/ground_truth"]:
        out = tmp_path / f"from-{data}"
        assert main(finetune(tmp_path / data, out, "--set=schedule.steps=1", *truth)) == 0
        assert len(list((out / "frames").glob("*/*.jpg"))) == 4
        load_network(out / "weights.safetensors")
