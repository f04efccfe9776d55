"""The networks' shapes and structure, against the papers."""

from dataclasses import replace

import pytest
import torch

from siam_tracker_ros import InputError
from siam_tracker_ros.catalog import shared_file
from siam_tracker_ros.networks.config import NetworkConfig
from siam_tracker_ros.networks.ctt import CrossedLayer, box_code
from siam_tracker_ros.networks.fusion import correlate, max_pool_3d
from siam_tracker_ros.networks.weights import build_network
from siam_tracker_ros.training.recipe import load_recipe


@pytest.fixture(autouse=True)
def _seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def config_of(recipe, **changes):
    return replace(load_recipe(shared_file(f"config/recipes/{recipe}.yaml")).network, **changes)


def inputs(config):
    template, search = config.template_size, config.search_size
    return (
        torch.rand(1, 3, template, template) * 255,
        torch.full((1, 2), 0.5),
        torch.rand(1, 3, search, search) * 255,
    )


def test_cafsn_has_the_papers_maps():
    network = build_network(NetworkConfig()).eval()
    templates, extents, search = inputs(network.config)
    template_maps, search_maps = network.backbone(templates), network.backbone(search)
    assert [tuple(x.shape[1:]) for x in template_maps] == [(c, 15, 15) for c in (192, 384, 768)]
    assert [tuple(x.shape[1:]) for x in search_maps] == [(c, 31, 31) for c in (192, 384, 768)]
    kernels = network.fusion.embed(template_maps, extents)
    assert kernels[0].shape == (1, 3 * 256, 7, 7)
    assert network.fusion(search_maps, kernels)[0].shape == (1, 256, 25, 25)


def test_a_coarse_convnext_is_exact_on_the_cells_that_it_computes():
    backbone = build_network(NetworkConfig()).backbone.eval()
    for name, value in backbone.named_parameters():
        if name.endswith("gamma"):
            value.fill_(0.5)
    image = torch.randn(1, 3, 87, 87)
    dense = backbone(image)
    backbone.coarse = True
    for whole, filled, step in zip(dense, backbone(image), (1, 2, 4), strict=True):
        assert whole.shape == filled.shape
        torch.testing.assert_close(filled[..., ::step, ::step], whole[..., ::step, ::step], atol=1e-3, rtol=0)


def test_the_box_code_marks_the_cells_inside_and_their_distances():
    code = box_code(torch.tensor([[0.5, 0.25]]), 8).view(8, 8, 5)
    assert (code[..., 0] > 0).nonzero().tolist() == [[y, x] for y in (3, 4) for x in (2, 3, 4, 5)]
    assert ((code[3, 2, 1:] + 1) * 2).tolist() == [0.5, 0.5, 3.5, 1.5]  # in cells


def test_cmax_pools_over_channel_height_and_width():
    fusion = build_network(NetworkConfig(backbone_depth=2, width=8)).fusion
    fusion.levels[0] = torch.nn.Identity()
    spike = torch.zeros(1, 8, 15, 15)
    spike[0, 4, 7, 6] = 1
    expected = torch.zeros(1, 8, 7, 7)
    expected[0, 3:6, 2:5, 1:4] = 1
    assert fusion.embed([spike], None)[0].equal(expected / 7**2)


@pytest.mark.parametrize("size", [1, 3, 5])
def test_two_pools_are_the_pool_in_three_dimensions(size):
    maps = torch.randn(2, 9, 6, 7)
    assert max_pool_3d(maps, size).equal(torch.max_pool3d(maps[:, None], size, 1, size // 2)[:, 0])


def test_joint_fusion_adds_to_the_papers_and_leaves_that_as_it_is():
    joint, paper = (
        build_network(NetworkConfig(backbone_depth=3, width=8, fusion=name)).eval().fusion
        for name in ("joint", "depthwise")
    )
    assert not paper.load_state_dict(joint.state_dict(), strict=False).missing_keys
    template, search = ([torch.randn(1, c, side, side) for c in (192, 384)] for side in (15, 31))

    def fused(fusion, extent):
        return fusion(search, fusion.embed(template, torch.tensor([extent])))[0]

    assert not fused(joint, (0.5, 0.5)).equal(fused(joint, (0.3, 0.7)))
    joint.detail[0].weight.zero_()
    assert fused(joint, (0.3, 0.7)).equal(fused(paper, (0.5, 0.5)))


def test_correlation_keeps_channels_and_samples_apart():
    maps, kernels = torch.randn(2, 3, 9, 9), torch.randn(2, 3, 7, 7)
    result = correlate(maps, kernels)
    assert result.shape == (2, 3, 3, 3)
    torch.testing.assert_close(result[1, 2, 0, 1], (maps[1, 2, 0:7, 1:8] * kernels[1, 2]).sum())


def test_ctt_has_six_encoders_and_five_decoders():
    network = build_network(config_of("ctt-paper"))
    assert [layer.feed_forward is not None for layer in network.layers] == [False] * 6 + [True] * 5
    assert network.backbone.channels[-1] == 1024
    assert network.layers[0].scale == pytest.approx(2048**-0.5)


def test_an_encoder_follows_equations_1_and_2():
    layer = CrossedLayer(NetworkConfig(width=8, heads=1, attention_scale=25, dropout=0.0), decoder=False)
    layer.query_key.reset_parameters()
    x, position = torch.randn(1, 5, 8), torch.randn(5, 8)
    query, key = layer.query_key(x + position)[0].chunk(2, 1)
    value = layer.value(x)[0]  # without the position
    search = (query[:3] @ key[3:].T / 5).softmax(1) @ value[3:]
    template = (query[3:] @ key[:3].T / 5).softmax(1) @ value[:3]
    expected = layer.norm(x + layer.output(torch.cat([search, template])))
    torch.testing.assert_close(layer(x, position, 3), expected)


@pytest.mark.parametrize(
    ("recipe", "changes", "side"),
    [
        ("cafsn-lite", {}, 20),
        ("ctt", {"encoders": 1, "decoders": 1}, 16),
        ("cafsn", {"backbone_depth": 2}, 25),
        ("cafsn-paper", {"backbone_depth": 2}, 25),
        ("cafsn-paper", {"backbone_depth": 2, "cmax_kernel": 1, "centre_branch": False}, 25),
        ("cafsn-paper", {"backbone_depth": 3, "backbone": "resnet50.a1_in1k"}, 26),
        ("ctt-paper", {}, 16),
        ("ctt-paper", {"stride": 8, "encoders": 1, "decoders": 0}, 32),
        (
            "ctt-paper",
            {"spatial_attention": False, "channel_attention": False, "skip_connections": False},
            16,
        ),
    ],
)
def test_each_network_and_ablation_gives_a_grid_that_depends_on_the_template(recipe, changes, side):
    network = build_network(config_of(recipe, **changes)).eval()
    templates, extents, search = inputs(network.config)
    found = network(templates, extents, search)
    assert found.logit.shape == (1, side**2)
    assert found.sides.shape == (1, side**2, 4)
    assert found.features.shape == (1, network.config.width, side**2)
    assert (found.sides > 0).all()
    assert (found.quality is None) == (recipe.startswith("ctt") or not network.config.centre_branch)
    assert not network(templates * 0, extents, search).sides.equal(found.sides)


@pytest.mark.parametrize(
    "changes", [{"backbone": "vgg"}, {"architecture": "rnn"}, {"fusion": "sum"}, {"stride": 4}]
)
def test_an_impossible_network_is_refused(changes):
    with pytest.raises(InputError, match=str(*changes.values())):
        build_network(NetworkConfig(backbone_depth=2, **changes))
